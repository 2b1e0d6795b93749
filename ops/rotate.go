package ops

import (
	"image"
	"math"
)

func init() {
	Register[rotate](Spec{
		Name:  "rotate",
		Doc:   "Rotates about the centre by a random angle, as torchvision's RandomRotation does.",
		Takes: pictures, Geometric: true, Random: true,
	})
}

type rotate struct {
	Degrees spread `param:"degrees" required:"true" len:"1,2" min:"-360" max:"360" doc:"the range of the counter-clockwise angle; d means [-d, d]"`
	Expand  bool   `param:"expand" default:"false" doc:"grow the image so that no corner is cut off"`
	warpParams
}

func (o *rotate) Check() error { return checkRange("degrees", o.Degrees) }

func (o *rotate) Infer(in Field) (Field, error) {
	if o.Expand {
		return o.warps(in, anySize)
	}
	return o.warps(in, sizeOf(in))
}

func (o *rotate) Describe(img *Image, random *Random) error {
	size, angle := img.Size(), -o.Degrees.draw(random)
	centreX, centreY := centreOf(size)
	inverse := affineMap(centreX, centreY, angle, 0, 0, 1, 0, 0)
	if o.Expand {
		size = turnedSize(size, math.Abs(inverse[0]), math.Abs(inverse[1]))
		newX, newY := centreOf(size)
		inverse = affineMap(centreX, centreY, angle, newX-centreX, newY-centreY, 1, 0, 0)
	}
	img.Warp(inverse, size, o.Filter, o.Fill)
	return nil
}

// turnedSize counts the whole pixels that the turned image touches, as Pillow does.
func turnedSize(size image.Point, cos, sin float64) image.Point {
	if cos == 0 {
		return image.Pt(size.Y, size.X)
	}
	centreX, centreY := centreOf(size)
	length := func(centre, reach float64) int { return int(math.Ceil(centre+reach) - math.Floor(centre-reach)) }
	return image.Pt(
		length(centreX, float64(centreX*cos)+float64(centreY*sin)),
		length(centreY, float64(centreX*sin)+float64(centreY*cos)))
}
