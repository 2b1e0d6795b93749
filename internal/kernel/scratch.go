// Package kernel carries out primitives on the CPU. Each kernel has a portable version, and most have an AVX2 twin that gives the same bytes.
package kernel

import (
	"image"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
)

// Scratch is one worker's reusable memory. The zero value is ready.
type Scratch struct {
	// Lap, if set, is told the Step of each pass as it ends, but for the resamples that passes end with.
	Lap func(step int)

	passes  []primitive.Resample
	x, y    primitive.Taps
	results [2]pixel.Buffer // used in turn, so that one result can be the source of the next
	turn    int
	levels  []byte    // a result in its tensor's order, waiting to be normalized
	values  []float32 // a row of noise, or of what replaces an erased row
	unmixed []byte    // a piece of each row of a batch, as it was before a mix

	portable portable
	vector   vector
	blurrer  blurrer
}

// Run runs passes over source in turn, but for those that work on a stored tensor. It never writes to source.
// The result lives in s, or is a view of source, and is valid until the next call on s.
// It may be that call's source, which gives it up.
func (s *Scratch) Run(source pixel.Image, passes []primitive.Pass) pixel.Image {
	passes, _ = primitive.SplitStored(passes)
	return s.resample(s.runToLastChain(source, passes))
}

// Render runs passes over source and writes the result, densely, into dst as store says.
func (s *Scratch) Render(dst []byte, source pixel.Image, passes []primitive.Pass, store *primitive.Store) {
	passes, stored := primitive.SplitStored(passes)
	channels := source.Channels
	source, chain := s.runToLastChain(source, passes)
	if last := len(chain) - 1; last >= 0 && !fills(&chain[last]) && s.vector.fuses(&chain[last], store) {
		source = s.resample(source, chain[:last])
		s.buildTaps(&chain[last])
		s.vector.render(dst, source, &s.x, &s.y, chain[last].Filter, store)
	} else {
		s.store(dst, s.resample(source, chain), store)
	}
	for i := range stored {
		s.eraseStored(dst, stored[i].Extent, channels, store, &stored[i].Erase)
	}
}

// runToLastChain runs all but the resamples that passes end with, and returns those trimmed, with their source.
func (s *Scratch) runToLastChain(source pixel.Image, passes []primitive.Pass) (pixel.Image, []primitive.Resample) {
	chain := 0
	for i := range passes {
		pass := &passes[i]
		if pass.Kind == primitive.KindResample {
			continue
		}
		source = s.resample(s.trim(source, passes[chain:i]))
		s.lap(passes[chain:i])
		chain = i + 1
		if source.Channels > 1 || pass.Kind != primitive.KindSaturation && pass.Kind != primitive.KindHue {
			result := s.next(pass.Extent, source.Channels)
			s.apply(result, source, pass)
			source = result
			s.lap(passes[i:chain])
		}
	}
	return s.trim(source, passes[chain:])
}

func (s *Scratch) lap(ended []primitive.Pass) {
	if s.Lap != nil && len(ended) > 0 {
		s.Lap(ended[0].Step)
	}
}

// apply runs a pass that does not resample.
func (s *Scratch) apply(dst, source pixel.Image, pass *primitive.Pass) {
	switch pass.Kind {
	case primitive.KindWarp:
		if !s.vector.warp(dst, source, &pass.Warp) {
			warp(dst, source, &pass.Warp)
		}
	case primitive.KindLookup:
		lookUpPlanes(dst, source, &pass.Table)
	case primitive.KindSaturation:
		saturate(dst, source, pass.Factor)
	case primitive.KindHue:
		turnHue(dst, source, pass.Turn)
	case primitive.KindContrast:
		contrast(dst, source, pass.Factor)
	case primitive.KindEqualize:
		equalize(dst, source)
	case primitive.KindAutocontrast:
		autocontrast(dst, source)
	case primitive.KindSharpness:
		sharpen(dst, source, pass.Factor)
	case primitive.KindBlur:
		s.blurrer.blur(dst, source, &pass.Blur)
	case primitive.KindNoise:
		s.addNoise(dst, source, &pass.Noise)
	case primitive.KindErase:
		erase(dst, source, &pass.Erase)
	}
}

// next returns memory for a result, apart from that of the one before.
func (s *Scratch) next(size image.Point, channels int) pixel.Image {
	s.turn ^= 1
	return s.results[s.turn].Image(size.X, size.Y, channels)
}

// joinRows makes each plane one long row, gaps included, if the two images have the same gaps.
func joinRows(dst, source pixel.Image) (pixel.Image, pixel.Image) {
	if dst.Stride == source.Stride {
		length := (dst.Height-1)*dst.Stride + dst.Width
		dst.Width, dst.Height, source.Width, source.Height = length, 1, length, 1
	}
	return dst, source
}

// joinDenseRows makes each plane one long row, if it has no gaps.
func joinDenseRows(m pixel.Image) pixel.Image {
	if m.Stride == m.Width {
		m.Width, m.Height = m.Width*m.Height, 1
	}
	return m
}
