package ops

func init() {
	Register[autocontrast](Spec{
		Name:  "autocontrast",
		Doc:   "Stretches each channel so that its darkest level is 0 and its brightest 255.",
		Takes: photographs, UsualP: 0.5,
	})
}

type autocontrast struct{ recolours }

func (*autocontrast) Describe(img *Image, _ *Random) error {
	img.Autocontrast()
	return nil
}
