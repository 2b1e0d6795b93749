package ops

import (
	"image"

	"github.com/stoker-ml/stoker/internal/primitive"
)

func init() {
	Register[centerCrop](Spec{
		Name:  "center_crop",
		Doc:   "Crops the centre. An image that is too small is padded with black.",
		Takes: pictures, Geometric: true,
	})
}

type centerCrop struct {
	Size Size `param:"size" required:"true" len:"1,2" min:"1" max:"16384" doc:"the crop's side, or [height, width]"`
}

var black = []int{0}

func (o *centerCrop) Infer(in Field) (Field, error) { return withSize(in, o.Size.point()), nil }

func (o *centerCrop) Describe(img *Image, _ *Random) error {
	crop, size := o.Size.point(), img.Size()
	shortX, shortY := max(crop.X-size.X, 0), max(crop.Y-size.Y, 0)
	img.Pad(shortX/2, shortY/2, (shortX+1)/2, (shortY+1)/2, primitive.Constant, black)
	spare := img.Size().Sub(crop)
	img.Crop(image.Rectangle{Max: crop}.Add(image.Pt(round(float64(spare.X)/2), round(float64(spare.Y)/2))))
	return nil
}
