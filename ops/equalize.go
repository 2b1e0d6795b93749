package ops

func init() {
	Register[equalize](Spec{
		Name:  "equalize",
		Doc:   "Flattens the histogram of each channel.",
		Takes: photographs, UsualP: 0.5,
	})
}

type equalize struct{ recolours }

func (*equalize) Describe(img *Image, _ *Random) error {
	img.Equalize()
	return nil
}
