package ops

import (
	"cmp"
	"image"

	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/random"
)

func init() {
	Register[affine](Spec{
		Name:  "affine",
		Doc:   "Rotates, shifts, scales and shears about the centre by random amounts, as torchvision's RandomAffine does.",
		Takes: pictures, Geometric: true, Random: true,
	})
}

type affine struct {
	Degrees   spread    `param:"degrees" default:"0" len:"1,2" min:"-360" max:"360" doc:"the range of the clockwise angle; d means [-d, d]"`
	Translate []float64 `param:"translate" default:"0" len:"1,2" min:"0" max:"1" doc:"the largest shift, as shares of [width, height]"`
	Scale     []float64 `param:"scale" default:"[1, 1]" len:"2" min:"0.01" max:"100" doc:"the range of the scale"`
	Shear     spread    `param:"shear" default:"0" len:"1,2,4" min:"-89" max:"89" doc:"the range of the shear along x in degrees, and then along y"`
	warpParams
}

// spread is a parameter that is a range, or one number d that stands for [-d, d].
type spread []float64

func (s spread) draw(random *Random) float64 {
	if len(s) == 1 {
		return random.Uniform(-s[0], s[0])
	}
	return random.Uniform(s[0], s[1])
}

// warpParams is the parameters of the steps that turn an image.
type warpParams struct {
	Filter primitive.Filter `param:"interpolation" default:"nearest" enum:"nearest,bilinear,bicubic" doc:"the filter, as in Pillow"`
	fillParams
}

func (o *affine) Check() error {
	return cmp.Or(checkRange("degrees", o.Degrees), checkRange("scale", o.Scale), checkRange("shear", o.Shear))
}

func (o *affine) Infer(in Field) (Field, error) { return o.warps(in, sizeOf(in)) }

func (o *affine) Describe(img *Image, random *Random) error {
	size, angle := img.Size(), o.Degrees.draw(random)
	shiftX := round(spread{o.Translate[0] * float64(size.X)}.draw(random))
	shiftY := round(spread{o.Translate[len(o.Translate)-1] * float64(size.Y)}.draw(random))
	scale, shearX, shearY := random.Uniform(o.Scale[0], o.Scale[1]), o.Shear.draw(random), 0.0
	if len(o.Shear) == 4 {
		shearY = o.Shear[2:].draw(random)
	}
	centreX, centreY := centreOf(size)
	img.Warp(affineMap(centreX, centreY, angle, float64(shiftX), float64(shiftY), scale, shearX, shearY), size, o.Filter, o.Fill)
	return nil
}

func centreOf(size image.Point) (x, y float64) { return float64(size.X) / 2, float64(size.Y) / 2 }

// affineMap takes a place in the result back to the image. Going forwards, the image is sheared along y and
// then along x, turned clockwise and scaled, all about the centre, and then shifted. Angles are in degrees.
// Every product is converted, which forbids a fused multiply-add.
func affineMap(centreX, centreY, angle, translateX, translateY, scale, shearX, shearY float64) [9]float64 {
	sin, cos := random.SinCos(angle)
	sinX, cosX := random.SinCos(shearX)
	_, cosY := random.SinCos(shearY)
	leaningSin, leaningCos := random.SinCos(angle - shearY)
	a, c := leaningCos/cosY, leaningSin/cosY
	b, d := float64(-a*(sinX/cosX))-sin, float64(-c*(sinX/cosX))+cos

	// The shears and the turn keep areas, so their inverse is their adjugate.
	m := [9]float64{d / scale, -b / scale, 0, -c / scale, a / scale, 0, 0, 0, 1}
	x, y := -centreX-translateX, -centreY-translateY
	m[2] = float64(m[0]*x) + float64(m[1]*y) + centreX
	m[5] = float64(m[3]*x) + float64(m[4]*y) + centreY
	return m
}
