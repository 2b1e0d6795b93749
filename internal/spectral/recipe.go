package spectral

import (
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// MaxElements bounds a clip or a spectrogram that a step makes.
const MaxElements = 1 << 28

// Recipe is a float32 array and the passes that are yet to be made over it, on either device.
// A clip's last axis is time. A spectrogram's last two are frequency and time.
type Recipe struct {
	Source *tensor.Array
	Passes []Pass
	// Shape is that of the result.
	Shape tensor.Shape
}

// Pass has one of its first three fields set, or else is a Mask.
type Pass struct {
	Fourier  *Fourier
	Bank     *Matrix
	Decibels *Decibels
	Mask     Mask
	// Step says whom to charge the time to.
	Step int
}

// Decibels makes each value Scale * ln(max(value, Floor)), and then raises it to within Range of the largest.
type Decibels struct {
	Scale, Floor, Range float32
}

// Mask sets the bins or the frames from First up to End to a value.
type Mask struct {
	InTime     bool
	First, End int
	Value      float32
}

// Begin starts from an array, which must not change while the recipe is in use.
func (r *Recipe) Begin(source *tensor.Array) {
	r.Source, r.Passes, r.Shape = source, r.Passes[:0], append(r.Shape[:0], source.Shape...)
}

// Continue makes r a copy of other.
func (r *Recipe) Continue(other *Recipe) {
	r.Source, r.Passes, r.Shape = other.Source, append(r.Passes[:0], other.Passes...), append(r.Shape[:0], other.Shape...)
}

// Bins is the height of the spectrogram so far.
func (r *Recipe) Bins() int { return r.Shape[len(r.Shape)-2] }

// Frames is the length of the last axis so far.
func (r *Recipe) Frames() int { return r.Shape[len(r.Shape)-1] }

// Add appends a pass. Its errors are those of a bad sample.
func (r *Recipe) Add(pass Pass) error {
	if f := pass.Fourier; f != nil && r.Frames() < f.Shortest() {
		return fault.Unsupported.Errorf("the clip has %d samples, and a frame needs %d; lengthen it with pad_time", r.Frames(), f.Shortest())
	}
	if r.Passes, r.Shape = append(r.Passes, pass), pass.Reshape(r.Shape); r.Shape.Elements() > MaxElements {
		return fault.OverLimit.Errorf("the result would be %v, and the limit is %d values; shorten the clip with crop_time", r.Shape, MaxElements)
	}
	return nil
}

// Reshape turns the shape of the pass's input into that of its output, in place.
func (p *Pass) Reshape(shape tensor.Shape) tensor.Shape {
	switch last := len(shape) - 1; {
	case p.Fourier != nil && shape[last] == tensor.Varies:
		return append(shape[:last], p.Fourier.Bins(), tensor.Varies)
	case p.Fourier != nil:
		return append(shape[:last], p.Fourier.Bins(), p.Fourier.Frames(shape[last]))
	case p.Bank != nil:
		shape[last-1] = p.Bank.Rows()
	}
	return shape
}
