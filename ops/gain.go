package ops

func init() {
	Register[gain](Spec{
		Name:  "gain",
		Doc:   "Makes a clip louder or quieter by a random amount. Nothing is clipped.",
		Takes: sounds, Random: true,
	})
}

type gain struct {
	Decibels spread `param:"decibels" required:"true" len:"1,2" min:"-120" max:"120" doc:"the largest change either way, or its range"`
}

func (o *gain) Check() error { return checkRange("decibels", o.Decibels) }

func (*gain) Infer(in Field) (Field, error) { return in, nil }

func (o *gain) Apply(in, out *Array, random *Random) error {
	factor := float32(amplitudeOf(o.Decibels.draw(random)))
	return eachChannel(in, out, lengthOf(in.Shape), in.Rate, func(dst, src []float32) {
		for i, sample := range src {
			dst[i] = sample * factor
		}
	})
}
