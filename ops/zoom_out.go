package ops

import (
	"image"

	"github.com/stoker-ml/stoker/internal/primitive"
)

func init() {
	Register[zoomOut](Spec{
		Name:  "zoom_out",
		Doc:   "Puts the image at a random place on a larger canvas, as torchvision's RandomZoomOut does.",
		Takes: pictures, Geometric: true, Random: true, UsualP: 0.5,
	})
}

type zoomOut struct {
	Sides []float64 `param:"side_range" default:"[1, 4]" len:"2" min:"1" max:"16" doc:"the range of the canvas's sides over the image's"`
	fillParams
}

func (o *zoomOut) Check() error { return checkRange("side_range", o.Sides) }

func (o *zoomOut) Infer(in Field) (Field, error) { return o.pads(in, anySize) }

func (o *zoomOut) Describe(img *Image, random *Random) error {
	size, ratio := img.Size(), random.Uniform(o.Sides[0], o.Sides[1])
	spare := image.Pt(int(float64(size.X)*ratio), int(float64(size.Y)*ratio)).Sub(size)
	left, top := random.IntN(spare.X), random.IntN(spare.Y)
	img.Pad(left, top, spare.X-left, spare.Y-top, primitive.Constant, o.Fill)
	return nil
}
