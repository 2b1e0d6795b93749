package ops

import (
	"image"
	"math"
)

// strongest is what the last bin of magnitude means in one of torchvision's policies.
type strongest struct {
	shear, degrees, enhancement, lostBits float64
	// A translation is some pixels, or some share of the side.
	pixels, share float64
}

var (
	usualMagnitudes = strongest{shear: 0.3, degrees: 30, enhancement: 0.9, lostBits: 4, share: 150.0 / 331}
	wideMagnitudes  = strongest{shear: 0.99, degrees: 135, enhancement: 0.99, lostBits: 6, pixels: 32}
)

// torchvisionChoices is what RandAugment and TrivialAugment pick from.
var torchvisionChoices = [...]transformation{
	doNothing, doShearX, doShearY, doTranslateX, doTranslateY, doRotate, doBrightness,
	doSaturation, doContrast, doSharpness, doPosterize, doSolarize, doAutocontrast, doEqualize,
}

// magnitude is one of several evenly spaced bins, counted from 0.
type magnitude struct{ bin, bins int }

// between rounds as torch.linspace does, which decides whole pixels and thresholds: to float32, from the nearer end.
func (m magnitude) between(first, last float64) float64 {
	from, steps := float32(first), m.bin
	if m.bin >= m.bins/2 {
		from, steps = float32(last), m.bin-(m.bins-1)
	}
	step := (float32(last) - float32(first)) / float32(m.bins-1)
	return float64(float32(math.FMA(float64(step), float64(steps), float64(from))))
}

// amount draws the direction of a transformation, and says how far it goes on an image of a given size.
func (s *strongest) amount(change transformation, m magnitude, size image.Point, random *Random) float64 {
	upTo := func(most float64) float64 { return eitherWay(m.between(0, most), random) }
	switch change {
	case doShearX, doShearY:
		return upTo(s.shear)
	case doTranslateX:
		return math.Trunc(upTo(s.pixels + float64(s.share*float64(size.X))))
	case doTranslateY:
		return math.Trunc(upTo(s.pixels + float64(s.share*float64(size.Y))))
	case doRotate:
		return upTo(s.degrees)
	case doBrightness, doSaturation, doContrast, doSharpness:
		return 1 + upTo(s.enhancement)
	case doPosterize:
		return math.RoundToEven(8 - float64(m.bin)*s.lostBits/float64(m.bins-1))
	case doSolarize:
		return 255 * m.between(1, 0)
	default:
		return 0
	}
}
