package ops

func init() {
	Register[solarize](Spec{
		Name:  "solarize",
		Doc:   "Inverts the levels from a threshold upwards.",
		Takes: photographs, UsualP: 0.5,
	})
}

type solarize struct {
	Threshold int `param:"threshold" required:"true" min:"0" max:"256" doc:"the darkest level to invert, where white is 255"`
	recolours
}

func (o *solarize) Describe(img *Image, _ *Random) error {
	img.Lookup(solarized(o.Threshold))
	return nil
}

var solarized = curves(256, func(threshold, level int) int {
	if level < threshold {
		return level
	}
	return 255 - level
})
