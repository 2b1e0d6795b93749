package ops

import (
	"image"

	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/strided"
)

func init() {
	Register[centerCrop](Spec{
		Name:  "center_crop",
		Doc:   "Crops the centre. An image that is too small is padded with black, and an array with zeros.",
		Takes: picturesAndTensors, Geometric: true,
	})
}

type centerCrop struct{ cropParams }

var black = []int{0}

func (o *centerCrop) Infer(in Field) (Field, error) { return o.cropped(in) }

func (o *centerCrop) Describe(img *Image, _ *Random) error {
	crop, size := o.Size.point(), img.Size()
	shortX, shortY := max(crop.X-size.X, 0), max(crop.Y-size.Y, 0)
	img.Pad(shortX/2, shortY/2, (shortX+1)/2, (shortY+1)/2, primitive.Constant, black)
	spare := img.Size().Sub(crop)
	img.Crop(image.Rectangle{Max: crop}.Add(image.Pt(round(float64(spare.X)/2), round(float64(spare.Y)/2))))
	return nil
}

func (o *centerCrop) Apply(in, out *Array, _ *Random) error {
	var room strided.Room
	axes := room.Whole(in.Shape)
	for back := range o.axes(in.Shape) {
		axis := &axes[len(axes)-1-back]
		axis.Length = o.length(back, axis.Stored)
		if spare := axis.Stored - axis.Length; spare < 0 {
			axis.First = spare / 2
		} else {
			axis.First = round(float64(spare) / 2)
		}
	}
	return copyView(in, out, axes, strided.Outside{Border: primitive.Constant})
}
