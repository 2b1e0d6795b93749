package ops

import (
	"image"

	"github.com/stoker-ml/stoker/internal/primitive"
)

func init() {
	Register[letterbox](Spec{
		Name:  "letterbox",
		Doc:   "Resizes to fit inside a size, keeping the aspect ratio, and pads to that size.",
		Takes: pictures, Geometric: true,
	})
}

type letterbox struct {
	Size     extent `param:"size" required:"true" len:"1,2" min:"1" max:"16384" doc:"the result's side, or [height, width]"`
	Position string `param:"position" default:"center" enum:"center,top_left" doc:"where the image lies"`
	filterParams
	fillParams
}

func (o *letterbox) Infer(in Field) (Field, error) { return o.warps(in, o.Size.point()) }

func (o *letterbox) Describe(img *Image, _ *Random) error {
	size, frame := img.Size(), o.Size.point()
	scale := scaleToFit(size, frame)
	img.Resize(image.Pt(max(round(float64(size.X)*scale), 1), max(round(float64(size.Y)*scale), 1)), o.Filter)
	spare := frame.Sub(img.Size())
	var before image.Point
	if o.Position == "center" {
		before = spare.Div(2)
	}
	img.Pad(before.X, before.Y, spare.X-before.X, spare.Y-before.Y, primitive.Constant, o.Fill)
	return nil
}

func scaleToFit(size, frame image.Point) float64 {
	return min(float64(frame.X)/float64(size.X), float64(frame.Y)/float64(size.Y))
}
