package ops

import (
	"math"

	"github.com/stoker-ml/stoker/internal/primitive"
)

// transformation is one of the things that an augmentation policy may do to an image.
type transformation int

// The transformations, with what their amount means.
const (
	doNothing transformation = iota
	doAutocontrast
	doEqualize
	doInvert
	doPosterize   // the bits to keep
	doSolarize    // the threshold
	doSolarizeAdd // what the darker half of the levels gains
	doShearX      // the slope; this and all below may go either way
	doShearY
	doTranslateX // pixels
	doTranslateY
	doRotate     // degrees
	doBrightness // the factor
	doSaturation
	doContrast
	doSharpness
)

var solarizedByAdding = curves(128, func(gain, level int) int {
	if level < 128 {
		return level + gain
	}
	return level
})

// policyParams is the parameters that the augmentation policies share.
type policyParams struct {
	Filter primitive.Filter `param:"interpolation" enum:"nearest,bilinear,bicubic,random" doc:"the filter that moves pixels; random picks bilinear or bicubic each time; nearest by default, or random for a policy of timm's"`
	Fill   []int            `param:"fill" len:"1,3" min:"0" max:"255" doc:"the level or colour where moved pixels leave a gap; black by default, or ImageNet's mean for a policy of timm's"`
}

// randomFilter is not a filter, but a choice between two.
const randomFilter primitive.Filter = "random"

func (p *policyParams) Infer(in Field) (Field, error) {
	if _, err := (recolours{}).Infer(in); err != nil {
		return in, err
	}
	return (&fillParams{p.Fill}).pads(in, sizeOf(in))
}

func (p *policyParams) apply(img *Image, change transformation, amount float64, random *Random) {
	switch change {
	case doNothing:
	case doAutocontrast:
		img.Autocontrast()
	case doEqualize:
		img.Equalize()
	case doInvert:
		img.Lookup(solarized(0))
	case doPosterize:
		img.Lookup(posterized(int(amount)))
	case doSolarize:
		img.Lookup(solarized(int(math.Ceil(amount))))
	case doSolarizeAdd:
		img.Lookup(solarizedByAdding(int(amount)))
	case doShearX:
		p.warp(img, [9]float64{1, amount, 0, 0, 1, 0, 0, 0, 1}, random)
	case doShearY:
		p.warp(img, [9]float64{1, 0, 0, amount, 1, 0, 0, 0, 1}, random)
	case doTranslateX:
		p.warp(img, [9]float64{1, 0, amount, 0, 1, 0, 0, 0, 1}, random)
	case doTranslateY:
		p.warp(img, [9]float64{1, 0, 0, 0, 1, amount, 0, 0, 1}, random)
	case doRotate:
		centreX, centreY := centreOf(img.Size())
		p.warp(img, affineMap(centreX, centreY, -amount, 0, 0, 1, 0, 0), random)
	case doBrightness:
		img.Brightness(amount)
	case doSaturation:
		img.Saturation(amount)
	case doContrast:
		img.Contrast(amount)
	case doSharpness:
		img.Sharpness(amount)
	}
}

func (p *policyParams) warp(img *Image, inverse [9]float64, random *Random) {
	filter := p.Filter
	switch filter {
	case "":
		filter = primitive.Nearest
	case randomFilter:
		filter = [2]primitive.Filter{primitive.Bilinear, primitive.Bicubic}[random.IntN(2)]
	}
	img.Warp(inverse, img.Size(), filter, p.Fill)
}

func eitherWay(amount float64, random *Random) float64 {
	if random.IntN(2) == 0 {
		return -amount
	}
	return amount
}
