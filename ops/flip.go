package ops

import (
	"slices"

	"github.com/stoker-ml/stoker/internal/strided"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[flip](Spec{
		Name:  "flip",
		Doc:   "Mirrors an image. An array is reversed along some of its axes.",
		Takes: picturesAndTensors, Geometric: true, UsualP: 0.5,
	})
}

type flip struct {
	Direction string `param:"direction" default:"horizontal" enum:"horizontal,vertical" doc:"horizontal swaps left and right, or reverses an array's last axis; vertical reverses the one before it"`
	Axis      []int  `param:"axis" doc:"in place of direction, the axes of an array to reverse; -1 is the last"`
}

func (o *flip) Infer(in Field) (Field, error) {
	switch {
	case o.Axis != nil && !isArray(in):
		return in, &Mistake{Param: "axis", Message: "axis is for arrays, not images", Suggestion: "give a direction"}
	case o.Axis != nil && o.Direction == "vertical":
		return in, &Mistake{Param: "axis", Message: "axis and direction are both given", Suggestion: "keep one of them"}
	case !isArray(in):
		return in, nil
	}
	if err := checkAxes("axis", o.axes(), in); err != nil {
		return in, err
	}
	return rearranged(in, in.Shape)
}

func (o *flip) Describe(img *Image, _ *Random) error {
	img.Flip(o.Direction == "horizontal", o.Direction == "vertical")
	return nil
}

func (o *flip) Apply(in, out *Array, _ *Random) error {
	var room strided.Room
	axes := room.Whole(in.Shape)
	for _, number := range o.axes() {
		axis := &axes[fromStart(number, len(axes))]
		axis.First, axis.Step = axis.Stored-1, -1
	}
	return copyView(in, out, axes, strided.Outside{})
}

var directions = map[string][]int{"horizontal": {-1}, "vertical": {-2}}

func (o *flip) axes() []int {
	if o.Axis != nil {
		return o.Axis
	}
	return directions[o.Direction]
}

// Aligns is false for an axis that is counted from the start of arrays of two ranks, since that is another axis in each.
func (o *flip) Aligns(a, b tensor.Shape) bool {
	return !slices.ContainsFunc(o.axes(), func(axis int) bool {
		return axis >= 0 && len(a) != len(b) || a[fromStart(axis, len(a))] != b[fromStart(axis, len(b))]
	})
}
