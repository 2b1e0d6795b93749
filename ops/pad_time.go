package ops

import "github.com/stoker-ml/stoker/internal/tensor"

func init() {
	Register[padTime](Spec{
		Name:  "pad_time",
		Doc:   "Adds silence to a clip.",
		Takes: sounds,
	})
}

type padTime struct {
	Before  float64 `param:"before" default:"0" min:"0" max:"3600" doc:"seconds at the start"`
	After   float64 `param:"after" default:"0" min:"0" max:"3600" doc:"seconds at the end"`
	AtLeast float64 `param:"at_least" default:"0" min:"0" max:"3600" doc:"add more at the end until the clip lasts this many seconds"`
}

func (o *padTime) padded(samples, rate int) int {
	return max(samplesIn(o.Before, rate)+samples+samplesIn(o.After, rate), samplesIn(o.AtLeast, rate))
}

func (o *padTime) Infer(in Field) (Field, error) {
	if in.Rate == 0 || lengthOf(in.Shape) == tensor.Varies {
		return withLength(in, tensor.Varies), nil
	}
	return withLength(in, o.padded(lengthOf(in.Shape), in.Rate)), nil
}

func (o *padTime) Apply(in, out *Array, _ *Random) error {
	return excerpt(in, out, -samplesIn(o.Before, in.Rate), o.padded(lengthOf(in.Shape), in.Rate))
}
