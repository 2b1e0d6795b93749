package ops

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// timmPolicy is RandAugment as one of timm's strings configures it.
type timmPolicy struct {
	policyParams
	layers                           int
	magnitude, deviation, ceiling, p float64
	// increasing makes every transformation stronger at a higher magnitude. Otherwise some get weaker.
	increasing bool
}

const (
	timmScale = 10 // the magnitude of full strength
	// A deviation above this asks for a magnitude that is uniform from 0.
	timmLargestDeviation = 100
)

var (
	timmChoices = [...]transformation{
		doAutocontrast, doEqualize, doInvert, doRotate, doPosterize, doSolarize, doSolarizeAdd, doSaturation,
		doContrast, doBrightness, doSharpness, doShearX, doShearY, doTranslateX, doTranslateY,
	}
	// timmFill is ImageNet's mean, with which timm's training script fills gaps.
	timmFill    = []int{124, 116, 104}
	timmSection = regexp.MustCompile(`^(m|n|mmax|inc)(\d{1,2})$|^(mstd|p)(\d{1,9}(?:\.\d*)?)$`)
)

func parseTimm(text string, given policyParams) (*timmPolicy, error) {
	wrong := func(format string, args ...any) error {
		return &Mistake{Param: "timm", Message: fmt.Sprintf(format, args...),
			Suggestion: "write rand, then any of -mN, -nN, -mmaxN, -mstdX, -pX and -inc1, with N below 100, as in rand-m9-mstd0.5-inc1"}
	}
	sections := strings.Split(text, "-")
	if sections[0] != "rand" {
		return nil, wrong("%q is not one of timm's RandAugment strings", text)
	}
	policy := &timmPolicy{policyParams: given, layers: 2, magnitude: timmScale, p: 0.5}
	for _, section := range sections[1:] {
		match := timmSection.FindStringSubmatch(section)
		if match == nil {
			return nil, wrong("the section %q is not supported", section)
		}
		value, _ := strconv.ParseFloat(match[2]+match[4], 64) // the pattern admits only numbers
		switch match[1] + match[3] {
		case "m":
			policy.magnitude = value
		case "n":
			policy.layers = int(value)
		case "mmax":
			policy.ceiling = value
		case "mstd":
			policy.deviation = value
		case "p":
			policy.p = value
		case "inc":
			policy.increasing = true // timm reads even inc0 as true
		}
	}
	policy.ceiling, policy.Filter = cmp.Or(policy.ceiling, timmScale), cmp.Or(policy.Filter, randomFilter)
	if policy.Fill == nil {
		policy.Fill = timmFill
	}
	return policy, nil
}

func (t *timmPolicy) describe(img *Image, random *Random) {
	for range t.layers {
		if random.Float() < t.p {
			change := timmChoices[random.IntN(len(timmChoices))]
			t.apply(img, change, t.amount(change, t.strength(random), img.Size(), random), random)
		}
	}
}

// strength draws a magnitude, on a scale where 1 is full strength.
func (t *timmPolicy) strength(random *Random) float64 {
	level := t.magnitude + float64(t.deviation*random.Normal())
	if t.deviation > timmLargestDeviation {
		level = random.Uniform(0, t.magnitude)
	}
	return min(max(level, 0), t.ceiling) / timmScale
}

// amount draws the direction of a transformation, and says how far it goes on an image of a given size.
func (t *timmPolicy) amount(change transformation, strength float64, size image.Point, random *Random) float64 {
	upTo := func(most float64) float64 { return eitherWay(float64(strength*most), random) }
	whole := func(most float64) float64 {
		if t.increasing {
			return most - math.Trunc(strength*most)
		}
		return math.Trunc(strength * most)
	}
	switch change {
	case doShearX, doShearY:
		return upTo(0.3)
	case doTranslateX:
		return upTo(0.45) * float64(size.X)
	case doTranslateY:
		return upTo(0.45) * float64(size.Y)
	case doRotate:
		return upTo(30)
	case doBrightness, doSaturation, doContrast, doSharpness:
		if t.increasing {
			return max(1+upTo(0.9), 0.1)
		}
		return float64(strength*1.8) + 0.1
	case doPosterize:
		return whole(4)
	case doSolarize:
		return whole(256)
	case doSolarizeAdd:
		return strength * 110
	default:
		return 0
	}
}
