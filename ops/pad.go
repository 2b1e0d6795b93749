package ops

import (
	"image"

	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[pad](Spec{
		Name:  "pad",
		Doc:   "Adds a border.",
		Takes: pictures, Geometric: true,
	})
}

type pad struct {
	Padding Margins `param:"padding" required:"true" len:"1,2,4" min:"0" max:"16384" doc:"pixels added on all sides, as [left and right, top and bottom], or as [left, top, right, bottom]"`
	Bordered
}

// Margins is a parameter with one, two or four widths.
type Margins []int

func (m Margins) sides() (left, top, right, bottom int) {
	return m[0], m[1%len(m)], m[2%len(m)], m[3%len(m)]
}

// Bordered is the parameters of the steps that pad in any of torchvision's ways.
type Bordered struct {
	Filled
	Border primitive.Border `param:"padding_mode" default:"constant" enum:"constant,edge,reflect,symmetric" doc:"what the padding shows"`
}

func (o *pad) Infer(in Field) (Field, error) {
	if in.Shape.Elements() == tensor.Varies {
		return o.pads(in, anySize)
	}
	left, top, right, bottom := o.Padding.sides()
	return o.pads(in, sizeOf(in).Add(image.Pt(left+right, top+bottom)))
}

func (o *pad) Describe(img *Image, _ *Random) error {
	left, top, right, bottom := o.Padding.sides()
	img.Pad(left, top, right, bottom, o.Border, o.Fill)
	return nil
}
