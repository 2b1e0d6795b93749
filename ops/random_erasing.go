package ops

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"
	"strconv"

	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[randomErasing](Spec{
		Name:  "random_erasing",
		Doc:   "Overwrites a box of random area and aspect ratio, before or after normalize.",
		Takes: []Kind{tensor.ImageKind, tensor.TensorKind}, Random: true, UsualP: 0.5,
	})
}

type randomErasing struct {
	Scale []float64 `param:"scale" default:"[0.02, 0.33]" len:"2" min:"0" max:"1" doc:"the range of the box's share of the area"`
	Ratio []float64 `param:"ratio" default:"[0.3, 3.3]" len:"2" min:"0.001" max:"1000" doc:"the range of the box's height over its width"`
	Value []string  `param:"value" default:"0" len:"1,3" accepts:"a number, one for each channel, or random" doc:"what fills the box; random draws each element, as a uniform level before normalize and a standard normal value after it"`
	Count []int     `param:"count" default:"1" len:"1,2" min:"1" max:"64" doc:"the number of boxes, or its range; they share the area, as in timm"`
	recolours

	constant []float64 // empty for random values
}

func (o *randomErasing) counts() (fewest, most int) { return o.Count[0], o.Count[len(o.Count)-1] }

func (o *randomErasing) Check() error {
	if !slices.Equal(o.Value, []string{"random"}) {
		for _, text := range o.Value {
			value, err := strconv.ParseFloat(text, 32)
			if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
				return &Mistake{Param: "value", Message: fmt.Sprintf("value cannot be %q", text), Suggestion: "give a number, one for each channel, or random"}
			}
			o.constant = append(o.constant, value)
		}
	}
	fewest, most := o.counts()
	return cmp.Or(checkRange("scale", o.Scale), checkRange("ratio", o.Ratio), checkRange("count", []float64{float64(fewest), float64(most)}))
}

func (o *randomErasing) Infer(in Field) (Field, error) {
	isImage := in.Kind == tensor.ImageKind
	if inColour := in.Shape[2] == 3 || !isImage && in.Shape[0] == 3; len(o.constant) == 3 && !inColour {
		return in, &Mistake{Param: "value", Message: "3 values are given for a gray image", Suggestion: "give one"}
	}
	if isImage && slices.ContainsFunc(o.constant, func(value float64) bool { return float64(uint8(value)) != value }) {
		return in, &Mistake{Param: "value", Message: "before normalize, value is a whole level from 0 to 255", Suggestion: "give such a level, or move this step below normalize"}
	}
	return o.recolours.Infer(in)
}

func (o *randomErasing) Describe(img *Image, random *Random) error {
	fewest, most := o.counts()
	count := fewest + random.IntN(most-fewest+1)
	for range count {
		img.Erase(o.box(img.Size(), count, random), o.constant, random.Uint64())
	}
	return nil
}

// box is empty if no attempt fits.
func (o *randomErasing) box(size image.Point, count int, random *Random) image.Rectangle {
	for range cropAttempts {
		area := float64(size.X*size.Y) * random.Uniform(o.Scale[0], o.Scale[1]) / float64(count)
		ratio := random.LogUniform(o.Ratio[0], o.Ratio[1])
		if box := image.Pt(round(math.Sqrt(area/ratio)), round(math.Sqrt(area*ratio))); box.X < size.X && box.Y < size.Y {
			return placeAnywhere(box, size, random)
		}
	}
	return image.Rectangle{}
}
