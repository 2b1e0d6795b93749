package ops

import (
	"fmt"
	"image"
	"math"

	"github.com/stoker-ml/stoker/internal/primitive"
)

func init() {
	Register[randomResizedCrop](Spec{
		Name:  "random_resized_crop",
		Doc:   "Crops a part of random area and aspect ratio, and resizes it with antialiasing.",
		Takes: pictures, Geometric: true, Random: true,
	})
}

type randomResizedCrop struct {
	Size  Size      `param:"size" required:"true" len:"1,2" min:"1" max:"16384" doc:"the result's side, or [height, width]"`
	Scale []float64 `param:"scale" default:"[0.08, 1]" len:"2" above:"0" max:"1" doc:"the range of the crop's share of the area"`
	Ratio []float64 `param:"ratio" default:"[3/4, 4/3]" len:"2" min:"0.001" max:"1000" doc:"the range of the crop's width over its height"`
	Interpolated
}

// Interpolated is the parameter of every step that resizes.
type Interpolated struct {
	Filter primitive.Filter `param:"interpolation" default:"bilinear" enum:"nearest,bilinear,bicubic,lanczos" doc:"the filter, as in Pillow"`
}

func (o *randomResizedCrop) Check() error {
	if err := checkRange("scale", o.Scale); err != nil {
		return err
	}
	return checkRange("ratio", o.Ratio)
}

func checkRange(name string, bounds []float64) error {
	if bounds[0] > bounds[1] {
		return &Mistake{Param: name, Message: name + " runs backwards", Suggestion: fmt.Sprintf("write [%v, %v]", bounds[1], bounds[0])}
	}
	return nil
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

func placeAnywhere(crop, size image.Point, random *Random) image.Rectangle {
	top := random.IntN(size.Y - crop.Y + 1)
	left := random.IntN(size.X - crop.X + 1)
	return image.Rectangle{Max: crop}.Add(image.Pt(left, top))
}

// round takes halves to the even side, as Python does.
func round(x float64) int { return int(math.RoundToEven(x)) }
