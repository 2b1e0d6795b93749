package ops

func init() {
	Register[grayscale](Spec{
		Name:  "grayscale",
		Doc:   "Removes colour and keeps the number of channels, as torchvision's RandomGrayscale does.",
		Takes: photographs, UsualP: 0.1,
	})
}

type grayscale struct{ recolours }

func (*grayscale) Describe(img *Image, _ *Random) error {
	img.Grayscale()
	return nil
}
