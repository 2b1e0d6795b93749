package ops

func init() {
	Register[flip](Spec{
		Name:  "flip",
		Doc:   "Mirrors an image.",
		Takes: pictures, Geometric: true, UsualP: 0.5,
	})
}

type flip struct {
	Direction string `param:"direction" default:"horizontal" enum:"horizontal,vertical" doc:"horizontal swaps left and right"`
}

func (*flip) Infer(in Field) (Field, error) { return in, nil }

func (o *flip) Describe(img *Image, _ *Random) error {
	img.Flip(o.Direction == "horizontal", o.Direction == "vertical")
	return nil
}
