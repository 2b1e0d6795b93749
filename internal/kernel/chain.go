package kernel

import (
	"cmp"
	"image"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
)

// trim cuts the source and the output of each resampling pass down to what the next pass reads.
func (s *Scratch) trim(source pixel.Image, passes []primitive.Pass) (pixel.Image, []primitive.Resample) {
	s.passes = s.passes[:0]
	for i := range passes {
		s.passes = append(s.passes, passes[i].Resample)
	}
	for i := len(passes) - 1; i >= 0; i-- {
		reach := s.passes[i].Reach()
		s.passes[i].Rebase(reach.Min)
		if i == 0 {
			source = source.Crop(reach)
		} else {
			s.passes[i-1].Keep(reach)
		}
	}
	return source, s.passes
}

// resample carries out trimmed passes.
func (s *Scratch) resample(source pixel.Image, passes []primitive.Resample) pixel.Image {
	for i := range passes {
		pass := &passes[i]
		if onlyCrops(pass.X) && onlyCrops(pass.Y) {
			continue // trimming has done its work
		}
		result := s.next(image.Pt(pass.X.Length, pass.Y.Length), source.Channels)
		s.buildTaps(pass)
		if !s.vector.resample(result, source, &s.x, &s.y, pass) {
			s.portable.resample(result, source, &s.x, &s.y)
		}
		if fills(pass) {
			paintBorder(result, pass)
		}
		source = result
	}
	return source
}

// buildTaps spares the kernels taps that lie outside: a constant border repeats the edge until it is painted.
func (s *Scratch) buildTaps(pass *primitive.Resample) {
	border := pass.Border
	if fills(pass) {
		border = primitive.Edge
	}
	s.x.Build(pass.X, pass.Filter, border)
	s.y.Build(pass.Y, pass.Filter, border)
}

func onlyCrops(a primitive.Axis) bool { return !a.Scales() && !a.Pads() && !a.Mirror }

func fills(pass *primitive.Resample) bool {
	return (pass.X.Pads() || pass.Y.Pads()) && cmp.Or(pass.Border, primitive.Constant) == primitive.Constant
}

func paintBorder(result pixel.Image, pass *primitive.Resample) {
	var inside image.Rectangle
	inside.Min.X, inside.Max.X = interior(pass.X)
	inside.Min.Y, inside.Max.Y = interior(pass.Y)
	for channel, fill := range pass.Fill[:result.Channels] {
		plane := result.Pix[channel*result.PlaneStride:][:result.PlaneStride]
		paint(plane[:inside.Min.Y*result.Stride], fill)
		paint(plane[inside.Max.Y*result.Stride:], fill)
		for at := inside.Min.Y * result.Stride; at < inside.Max.Y*result.Stride; at += result.Stride {
			paint(plane[at:at+inside.Min.X], fill)
			paint(plane[at+inside.Max.X:at+result.Width], fill)
		}
	}
}

// interior is the range of an axis's output that is not border.
func interior(a primitive.Axis) (from, to int) {
	from, to = min(max(-a.Offset, 0), a.Length), min(max(a.Scaled-a.Offset, 0), a.Length)
	if a.Mirror {
		return a.Length - to, a.Length - from
	}
	return from, to
}

func paint(pixels []byte, level byte) {
	for i := range pixels {
		pixels[i] = level
	}
}
