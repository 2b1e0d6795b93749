package ops

import "github.com/stoker-ml/stoker/internal/tensor"

func init() {
	Register[cropTime](Spec{
		Name:  "crop_time",
		Doc:   "Cuts a clip to a duration.",
		Takes: sounds, Random: true,
	})
}

type cropTime struct {
	Seconds     float64 `param:"seconds" required:"true" min:"0.001" max:"3600" doc:"the duration"`
	At          string  `param:"at" default:"random" enum:"random,start,center" doc:"which part of a longer clip is kept"`
	PadIfNeeded bool    `param:"pad_if_needed" default:"false" doc:"end a shorter clip with silence, so that all have the duration"`
}

// Draws is false for a fixed place, so that evaluation pipelines stay free of chance.
func (o *cropTime) Draws() bool { return o.At == "random" }

func (o *cropTime) samples(rate int) int { return max(samplesIn(o.Seconds, rate), 1) }

func (o *cropTime) Infer(in Field) (Field, error) {
	switch {
	case in.Rate == 0:
		return withLength(in, tensor.Varies), nil
	case o.PadIfNeeded:
		return withLength(in, o.samples(in.Rate)), nil
	}
	return withLength(in, min(lengthOf(in.Shape), o.samples(in.Rate))), nil
}

func (o *cropTime) Apply(in, out *Array, random *Random) error {
	first, samples := 0, o.samples(in.Rate)
	switch spare := lengthOf(in.Shape) - samples; {
	case spare < 0 && !o.PadIfNeeded:
		samples += spare
	case spare > 0 && o.At == "center":
		first = spare / 2
	case spare > 0 && o.At == "random":
		first = random.IntN(spare + 1)
	}
	return excerpt(in, out, first, samples)
}
