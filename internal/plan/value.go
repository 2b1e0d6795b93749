package plan

import (
	"image"
	"slices"

	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// Role is how a value comes about.
type Role int

// The roles.
const (
	Read        Role = iota // from the source
	Decoded                 // from Input's bytes
	Transformed             // described from the image Input; Followers move with it
	Followed                // moved with Leader, from Input
	Converted               // Input, to be written to the batch by Store
	Cached                  // Input, kept from an earlier epoch
	Observed                // from the description of the image Input
	Analyzed                // described from the clip or spectrogram Input
	Computed                // from Input by a Go function
	Chosen                  // one of Choices; the last is for when the step does not apply
	Stacked                 // all of Views
)

// Value is one version of a field. A step that rewrites a field makes a new value.
type Value struct {
	ID   int
	Name string
	tensor.Field
	Role Role
	// Step is nil for a field of the source.
	Step           *Step
	Input, Leader  *Value
	Followers      []*Value
	Choices, Views []*Value
	// Boxes is the fellow follower whose rows this one keeps.
	Boxes *Value
	// Store is set for an image that has been normalized.
	Store *primitive.Store
	// Random is true if a draw lies anywhere on the way to this value.
	Random bool

	// frame is the image that last moved. An image and its annotations agree if they have the same one.
	frame *Value
}

// Rendered reports whether the value is a recipe for kernels, rather than an array in memory.
func (v *Value) Rendered() bool {
	return v.Store != nil || v.Kind == tensor.ImageKind || v.Kind == tensor.MaskKind && v.Per == ""
}

// Spectral reports whether the value may still be a recipe for a spectrogram, which either device can carry out.
func (v *Value) Spectral() bool {
	return v.Role == Analyzed && v.Step.Place() != primitive.OnCPU || slices.ContainsFunc(v.Choices, (*Value).Spectral) || slices.ContainsFunc(v.Views, (*Value).Spectral)
}

func (v *Value) stacked() bool { return v.Role == Stacked }

// Parts is a stack's views, or else the value itself.
func (v *Value) Parts() []*Value {
	if v.Role == Stacked {
		return v.Views
	}
	return []*Value{v}
}

// AppendShape appends the shape that a rendered value has when its image is of the given size.
func (v *Value) AppendShape(shape tensor.Shape, size image.Point) tensor.Shape {
	height := len(shape) + v.heightAxis()
	shape = append(shape, v.Shape...)
	shape[height], shape[height+1] = size.Y, size.X
	return shape
}

// heightAxis is the place of the height in a rendered value's shape. The width comes next.
func (v *Value) heightAxis() int {
	if v.Store != nil && v.Store.Layout == primitive.CHW {
		return 1
	}
	return 0
}

// sources lists the values that this one cannot be made without.
func (v *Value) sources() []*Value {
	sources := slices.Concat([]*Value{v.Input, v.Leader}, v.Choices, v.Views)
	for _, follower := range v.Followers {
		if follower.Kind == tensor.BoxesKind {
			sources = append(sources, follower.Input) // a crop may be drawn to suit them
		}
	}
	return slices.DeleteFunc(sources, func(source *Value) bool { return source == nil })
}

// either is the shape of a value that has one of two shapes of the same rank.
func either(a, b tensor.Shape) tensor.Shape {
	shape := slices.Clone(a)
	for i := range shape {
		if shape[i] != b[i] {
			shape[i] = tensor.Varies
		}
	}
	return shape
}

// alike reports whether two values differ at most in their lengths.
func alike(a, b *Value) bool {
	return a.Kind == b.Kind && a.DType == b.DType && a.Rate == b.Rate && len(a.Shape) == len(b.Shape) && a.Store == b.Store &&
		(!a.Rendered() || a.Store != nil || a.Planes() == b.Planes())
}
