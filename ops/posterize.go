package ops

func init() {
	Register[posterize](Spec{
		Name:  "posterize",
		Doc:   "Keeps only the highest bits of each level.",
		Takes: photographs, UsualP: 0.5,
	})
}

type posterize struct {
	Bits int `param:"bits" required:"true" min:"0" max:"8" doc:"the number of bits to keep"`
	recolours
}

func (o *posterize) Describe(img *Image, _ *Random) error {
	img.Lookup(posterized(o.Bits))
	return nil
}

var posterized = curves(8, func(bits, level int) int { return level &^ (0xff >> bits) })
