package ops

import (
	"cmp"
	"math"

	"github.com/stoker-ml/stoker/internal/spectral"
)

func init() {
	Register[toDecibels](Spec{
		Name:  "to_decibels",
		Doc:   "Turns a spectrogram into multiplier * log10(max(value, amin)), as torchaudio's AmplitudeToDB does.",
		Takes: spectrograms,
	})
}

type toDecibels struct {
	Multiplier float64 `param:"multiplier" default:"10" above:"0" max:"1000" doc:"10 for power, 20 for magnitude, or 2.302585 for the natural logarithm"`
	Floor      float64 `param:"amin" default:"1e-10" min:"1e-37" max:"1e6" doc:"smaller values count as this"`
	Range      float64 `param:"top_db" above:"0" max:"1e6" doc:"raise the results to within this of the clip's largest; by default they are left"`

	decibels spectral.Decibels
}

func (o *toDecibels) Infer(in Field) (Field, error) {
	o.decibels = spectral.Decibels{Scale: float32(o.Multiplier / math.Ln10), Floor: float32(o.Floor), Range: float32(cmp.Or(o.Range, math.Inf(1)))}
	return in, checkSpectrogram(in)
}

func (o *toDecibels) Analyze(recipe *spectral.Recipe, _ *Random) error {
	return recipe.Add(spectral.Pass{Decibels: &o.decibels})
}
