package ops

func init() {
	Register[invert](Spec{
		Name:  "invert",
		Doc:   "Replaces each level by 255 minus that level.",
		Takes: photographs, UsualP: 0.5,
	})
}

type invert struct{ recolours }

func (*invert) Describe(img *Image, _ *Random) error {
	img.Lookup(solarized(0))
	return nil
}
