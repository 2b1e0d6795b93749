package spectral

import (
	"math"

	"github.com/stoker-ml/stoker/internal/sizing"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// Scratch is one worker's memory for carrying out recipes on the CPU.
type Scratch struct {
	// Lap, if set, is called after each pass with its Step.
	Lap func(step int)

	// A panel has a row of lanes values for each sample or bin of that many frames.
	panel, spare []float32
	// edge holds the samples of a panel that reaches past an end of its clip.
	edge  []float32
	other tensor.Array
	shape tensor.Shape
}

// Run carries out a recipe.
func (s *Scratch) Run(out *tensor.Array, r *Recipe) {
	in := r.Source
	for passes := r.Passes; len(passes) > 0; passes = passes[1:] {
		pass := &passes[0]
		if reshapes := pass.Fourier != nil || pass.Bank != nil; reshapes && in == out {
			s.other.Set(out) // not a swap, since out may lie in a batch
			in = &s.other
		} else if !reshapes && in != out {
			out.Set(in)
		}
		switch {
		case pass.Fourier != nil && len(passes) > 1 && passes[1].Bank != nil:
			s.project(out, in, pass.Fourier, passes[1].Bank)
			passes = passes[1:]
		case pass.Fourier != nil || pass.Bank != nil:
			s.project(out, in, pass.Fourier, pass.Bank)
		case pass.Decibels != nil:
			values := tensor.View[float32](out.Data)
			if peak := toDecibels(values, pass.Decibels); !math.IsInf(float64(pass.Decibels.Range), 1) {
				raise(values, peak-pass.Decibels.Range)
			}
		default:
			pass.Mask.paint(out)
		}
		if in = out; s.Lap != nil {
			s.Lap(pass.Step)
		}
	}
}

// project takes each panel through a transform, a bank of filters, or both, while it is in cache.
func (s *Scratch) project(out, in *tensor.Array, f *Fourier, bank *Matrix) {
	s.shape = (&Pass{Fourier: f}).Reshape(append(s.shape[:0], in.Shape...))
	bins, frames := s.shape[len(s.shape)-2], s.shape[len(s.shape)-1]
	out.Reset(tensor.Float32, (&Pass{Bank: bank}).Reshape(s.shape)...)
	out.Rate = in.Rate
	rows, planes := out.Shape[len(out.Shape)-2], out.Shape[:len(out.Shape)-2].Elements()
	s.makePanels(max(2*bins, rows))
	inputs, outputs := tensor.View[float32](in.Data), tensor.View[float32](out.Data)
	for plane := range planes {
		input, output := inputs[plane*(len(inputs)/planes):][:len(inputs)/planes], outputs[plane*rows*frames:]
		for first := 0; first < frames; first += lanes {
			width := min(lanes, frames-first)
			if f != nil {
				s.transform(input, first, f)
			} else {
				copyRows(s.panel, lanes, input[first:], frames, bins, width)
			}
			if bank != nil {
				s.multiply(bank)
			}
			copyRows(output[first:], frames, s.panel, lanes, rows, width)
		}
	}
}

func (s *Scratch) transform(clip []float32, firstFrame int, f *Fourier) {
	s.gather(clip, firstFrame*f.Hop-f.Margin, f.Size, f.Hop, f.Reflects)
	for i := range f.Stages {
		s.multiply(&f.Stages[i])
	}
	power(s.panel, f.Bins(), f.Magnitudes)
}

func (s *Scratch) makePanels(rows int) {
	size := roundUp(rows) * lanes
	s.panel, s.spare = sizing.Resize(s.panel, size), sizing.Resize(s.spare, size)
}

// gather fills the panel with stretches of a clip that begin a hop apart. Outside the clip lies its mirror image, or silence.
func (s *Scratch) gather(clip []float32, first, span, hop int, reflects bool) {
	span = roundUp(span)
	reach := (lanes-1)*hop + span
	if first < 0 || first+reach > len(clip) {
		s.edge = sizing.Resize(s.edge, reach)
		clear(s.edge)
		copy(s.edge[min(max(-first, 0), reach):], clip[min(max(first, 0), len(clip)):])
		for last, i := len(clip)-1, 1; reflects && i <= min(last, span); i++ {
			if at := -i - first; at >= 0 {
				s.edge[at] = clip[i]
			}
			if at := last + i - first; 0 <= at && at < reach {
				s.edge[at] = clip[last-i]
			}
		}
		clip, first = s.edge, 0
	}
	transpose(s.panel, lanes, clip[first:], hop, lanes, span)
}

func (s *Scratch) multiply(m *Matrix) {
	multiply(s.spare, s.panel, m.Ends, m.Terms)
	s.panel, s.spare = s.spare, s.panel
}

func copyRows(dst []float32, dstStride int, src []float32, srcStride, rows, width int) {
	for row := range rows {
		copy(dst[row*dstStride:][:width], src[row*srcStride:])
	}
}

func (m *Mask) paint(spectrogram *tensor.Array) {
	values, last := tensor.View[float32](spectrogram.Data), len(spectrogram.Shape)-1
	first, end, period := m.First, m.End, spectrogram.Shape[last]
	if !m.InTime {
		first, end, period = first*period, end*period, period*spectrogram.Shape[last-1]
	}
	for ; len(values) > 0; values = values[period:] {
		for i := range values[first:end] {
			values[first+i] = m.Value
		}
	}
}
