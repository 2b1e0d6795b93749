// Package kernel carries out primitives on the CPU. Each kernel has a portable version, and an AVX2 twin that gives the same bytes.
package kernel

import (
	"cmp"
	"image"
	"slices"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
)

// Scratch is one worker's reusable memory. The zero value is ready.
type Scratch struct {
	passes  []primitive.Resample
	x, y    primitive.Taps
	results [2]pixel.Buffer // used in turn, so that one result can be the source of the next
	turn    int
	levels  []byte // a result in its tensor's order, waiting to be normalized

	portable portable
	vector   vector
}

// Resample runs passes over source in turn. The result lives in s, or is a view of source,
// and is valid until the next call on s, whose source it may be.
func (s *Scratch) Resample(source pixel.Image, passes []primitive.Resample) pixel.Image {
	return s.run(s.trim(source, passes))
}

// Render runs passes over source and writes the result, densely, into dst as store says.
func (s *Scratch) Render(dst []byte, source pixel.Image, passes []primitive.Resample, store *primitive.Store) {
	source, passes = s.trim(source, passes)
	if last := len(passes) - 1; last >= 0 && !fills(&passes[last]) && s.vector.fuses(&passes[last], store) {
		source = s.run(source, passes[:last])
		s.buildTaps(&passes[last])
		s.vector.render(dst, source, &s.x, &s.y, passes[last].Filter, store)
		return
	}
	s.store(dst, s.run(source, passes), store)
}

// trim cuts the source and the output of each pass down to what the next pass reads.
func (s *Scratch) trim(source pixel.Image, passes []primitive.Resample) (pixel.Image, []primitive.Resample) {
	s.passes = append(s.passes[:0], passes...)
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

// run carries out trimmed passes.
func (s *Scratch) run(source pixel.Image, passes []primitive.Resample) pixel.Image {
	for i := range passes {
		pass := &passes[i]
		if onlyCrops(pass.X) && onlyCrops(pass.Y) {
			continue // trimming has done its work
		}
		s.turn ^= 1
		result := s.results[s.turn].Image(pass.X.Length, pass.Y.Length, source.Channels)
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

// resize returns n elements of undefined content, in the memory of s if they fit.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
