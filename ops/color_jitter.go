package ops

import "cmp"

func init() {
	Register[colorJitter](Spec{
		Name:  "color_jitter",
		Doc:   "Changes brightness, contrast, saturation and hue by random amounts, in random order.",
		Takes: photographs, Random: true,
	})
}

type colorJitter struct {
	Brightness jitter `param:"brightness" default:"0" len:"1,2" min:"0" max:"1000" doc:"how far the factor may lie from 1, or its range"`
	Contrast   jitter `param:"contrast" default:"0" len:"1,2" min:"0" max:"1000" doc:"how far the factor may lie from 1, or its range"`
	Saturation jitter `param:"saturation" default:"0" len:"1,2" min:"0" max:"1000" doc:"how far the factor may lie from 1, or its range"`
	Hue        spread `param:"hue" default:"0" len:"1,2" min:"-0.5" max:"0.5" doc:"the largest turn either way, as a part of the colour circle, or its range"`
	recolours
}

// jitter is a range of factors, or how far they may lie from 1.
type jitter []float64

func (j jitter) draw(random *Random) float64 {
	if len(j) == 1 {
		return random.Uniform(max(1-j[0], 0), 1+j[0])
	}
	return random.Uniform(j[0], j[1])
}

func (o *colorJitter) Check() error {
	return cmp.Or(checkRange("brightness", o.Brightness), checkRange("contrast", o.Contrast),
		checkRange("saturation", o.Saturation), checkRange("hue", o.Hue))
}

func (o *colorJitter) Describe(img *Image, random *Random) error {
	const brightness, contrast, saturation, hue = 0, 1, 2, 3
	var order [4]int
	for i := range order {
		place := random.IntN(i + 1)
		order[i] = order[place]
		order[place] = i
	}
	for _, change := range order {
		switch change {
		case brightness:
			img.Brightness(o.Brightness.draw(random))
		case contrast:
			img.Contrast(o.Contrast.draw(random))
		case saturation:
			img.Saturation(o.Saturation.draw(random))
		case hue:
			if turn := o.Hue.draw(random); turn != 0 { // even no turn would round the colours
				img.Hue(turn)
			}
		}
	}
	return nil
}
