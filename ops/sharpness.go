package ops

func init() {
	Register[sharpness](Spec{
		Name:  "sharpness",
		Doc:   "Sharpens or softens an image, as torchvision's RandomAdjustSharpness does.",
		Takes: photographs, UsualP: 0.5,
	})
}

type sharpness struct {
	Factor float64 `param:"sharpness_factor" required:"true" min:"0" max:"1000" doc:"0 softens, 1 changes nothing and 2 sharpens"`
	recolours
}

func (o *sharpness) Describe(img *Image, _ *Random) error {
	img.Sharpness(o.Factor)
	return nil
}
