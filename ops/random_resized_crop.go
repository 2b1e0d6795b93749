package ops

import (
	"cmp"
	"image"
	"math"
)

func init() {
	Register[randomResizedCrop](Spec{
		Name:  "random_resized_crop",
		Doc:   "Crops a part of random area and aspect ratio, and resizes it with antialiasing.",
		Takes: pictures, Geometric: true, Random: true,
	})
}

type randomResizedCrop struct {
	Size  extent    `param:"size" required:"true" len:"1,2" min:"1" max:"16384" doc:"the result's side, or [height, width]"`
	Scale []float64 `param:"scale" default:"[0.08, 1]" len:"2" above:"0" max:"1" doc:"the range of the crop's share of the area"`
	Ratio []float64 `param:"ratio" default:"[3/4, 4/3]" len:"2" min:"0.001" max:"1000" doc:"the range of the crop's width over its height"`
	filterParams
}

func (o *randomResizedCrop) Check() error {
	return cmp.Or(checkRange("scale", o.Scale), checkRange("ratio", o.Ratio))
}

func (o *randomResizedCrop) Infer(in Field) (Field, error) { return resized(in, o.Size.point()) }

func (o *randomResizedCrop) Describe(img *Image, random *Random) error {
	img.Crop(o.box(img.Size(), random))
	img.Resize(o.Size.point(), o.Filter)
	return nil
}

const cropAttempts = 10

func (o *randomResizedCrop) box(size image.Point, random *Random) image.Rectangle {
	width, height := float64(size.X), float64(size.Y)
	for range cropAttempts {
		area := width * height * random.Uniform(o.Scale[0], o.Scale[1])
		ratio := random.LogUniform(o.Ratio[0], o.Ratio[1])
		crop := image.Pt(round(math.Sqrt(area*ratio)), round(math.Sqrt(area/ratio)))
		if crop.X > 0 && crop.X <= size.X && crop.Y > 0 && crop.Y <= size.Y {
			return placeAnywhere(crop, size, random)
		}
	}
	// No attempt fitted, so take the largest central crop of an allowed ratio.
	crop := size
	if width/height < o.Ratio[0] {
		crop.Y = max(round(width/o.Ratio[0]), 1)
	} else if width/height > o.Ratio[1] {
		crop.X = max(round(height*o.Ratio[1]), 1)
	}
	return image.Rectangle{Max: crop}.Add(size.Sub(crop).Div(2))
}
