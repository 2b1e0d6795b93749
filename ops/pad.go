package ops

import (
	"fmt"
	"image"
	"slices"

	"github.com/stoker-ml/stoker/internal/npy"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/strided"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[pad](Spec{
		Name:  "pad",
		Doc:   "Adds a border to an image, or to an array's last axes.",
		Takes: picturesAndTensors, Geometric: true,
	})
}

type pad struct {
	Padding margins `param:"padding" required:"true" len:"1,2,3,4,6" min:"0" max:"16384" doc:"pixels added on all sides, as [left and right, top and bottom], or as [left, top, right, bottom]. A volume takes 3 or 6 values, with its depth's after top and after bottom"`
	borderParams
}

// margins is a parameter with the widths before the last axes, the last first. The widths after them follow, unless they are the same.
type margins []int

func (m margins) sides() (left, top, right, bottom int) {
	return m[0], m[1%len(m)], m[2%len(m)], m[3%len(m)]
}

// given is the number of axes that have widths of their own.
func (m margins) given() int {
	if len(m) > 3 {
		return len(m) / 2
	}
	return len(m)
}

// along gives the widths around an axis, which is counted back from the last.
func (m margins) along(back int) (before, after int) {
	if len(m) > 1 && back >= m.given() {
		return 0, 0
	}
	return m[back%len(m)], m[(back+m.given())%len(m)]
}

// borderParams is the parameters of the steps that pad in any of torchvision's ways.
type borderParams struct {
	Fill   []float64        `param:"fill" default:"0" len:"1,3" doc:"the level or colour outside the image, or the number outside the array; a mask has 255 there"`
	Border primitive.Border `param:"padding_mode" default:"constant" enum:"constant,edge,reflect,symmetric" doc:"what the padding shows"`

	levels []int
}

// prepare checks that a field can be padded.
func (b *borderParams) prepare(in Field, margins margins) error {
	if isArray(in) {
		if _, err := npy.Bits(b.Fill[0], in.DType); err != nil || len(b.Fill) > 1 {
			return &Mistake{Param: "fill", Message: fmt.Sprintf("%s cannot be filled with %v", in, b.Fill), Suggestion: "give one number that it can hold, or pad it in a step of its own"}
		}
		return nil
	}
	if margins.given() > 2 {
		return &Mistake{Param: "padding", Message: "an image has no depth to pad", Suggestion: "give 1, 2 or 4 values"}
	}
	b.levels = nil
	for _, level := range b.Fill {
		if _, err := npy.Bits(level, tensor.Uint8); err != nil {
			return &Mistake{Param: "fill", Message: fmt.Sprintf("an image cannot be filled with %v", level), Suggestion: "give whole numbers from 0 up to 255"}
		}
		b.levels = append(b.levels, int(level))
	}
	_, err := (&fillParams{b.levels}).pads(in, anySize)
	return err
}

func (b *borderParams) outside(dtype tensor.DType) strided.Outside {
	fill, _ := npy.Bits(b.Fill[0], dtype) // prepare has checked it
	return strided.Outside{Border: b.Border, Fill: fill}
}

func (o *pad) Infer(in Field) (Field, error) {
	switch err := o.prepare(in, o.Padding); {
	case err != nil:
		return in, err
	case isArray(in):
		return o.inferArray(in)
	case in.Shape.Elements() == tensor.Varies:
		return withSize(in, anySize), nil
	}
	left, top, right, bottom := o.Padding.sides()
	return withSize(in, sizeOf(in).Add(image.Pt(left+right, top+bottom))), nil
}

func (o *pad) Describe(img *Image, _ *Random) error {
	left, top, right, bottom := o.Padding.sides()
	img.Pad(left, top, right, bottom, o.Border, o.levels)
	return nil
}

func (o *pad) axes(shape tensor.Shape) int { return lastAxes(o.Padding.given(), len(shape)) }

func (o *pad) inferArray(in Field) (Field, error) {
	if err := checkRank("padding", o.axes(in.Shape), in); err != nil {
		return in, err
	}
	return rearranged(in, o.Padding.around(in.Shape, o.axes(in.Shape)))
}

// around is a shape with the margins added to its last axes.
func (m margins) around(shape tensor.Shape, axes int) tensor.Shape {
	shape = slices.Clone(shape)
	for back := range axes {
		if before, after := m.along(back); shape[len(shape)-1-back] != tensor.Varies {
			shape[len(shape)-1-back] += before + after
		}
	}
	return shape
}

func (o *pad) Apply(in, out *Array, _ *Random) error {
	var room strided.Room
	axes := room.Whole(in.Shape)
	for back := range o.axes(in.Shape) {
		before, after := o.Padding.along(back)
		axis := &axes[len(axes)-1-back]
		axis.First, axis.Length = -before, before+axis.Stored+after
	}
	return copyView(in, out, axes, o.outside(in.DType))
}
