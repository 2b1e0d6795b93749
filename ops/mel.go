package ops

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stoker-ml/stoker/internal/spectral"
)

func init() {
	Register[mel](Spec{
		Name:  "mel",
		Doc:   "Sums a spectrogram's bins into triangular mel bands, as torchaudio's MelScale does.",
		Takes: spectrograms,
	})
}

type mel struct {
	Bands int     `param:"n_mels" default:"128" min:"1" max:"4096" doc:"the number of bands"`
	Low   float64 `param:"f_min" default:"0" min:"0" max:"384000" doc:"where the lowest begins, in hertz"`
	High  float64 `param:"f_max" above:"0" max:"384000" doc:"where the highest ends; by default half the sample rate"`
	Scale string  `param:"mel_scale" default:"htk" enum:"htk,slaney" doc:"librosa's default is slaney"`
	Norm  string  `param:"norm" default:"none" enum:"none,slaney" doc:"slaney, librosa's default, gives the bands equal areas"`
	Rate  int     `param:"sample_rate" default:"auto" min:"1" max:"768000" doc:"the clips' rate, if no resample step says it"`

	bank *spectral.Matrix
	// madeFor is the bins and the rate of the step's fields.
	madeFor [2]int
}

func (o *mel) Infer(in Field) (Field, error) {
	if err := checkSpectrogram(in); err != nil {
		return in, err
	}
	bins, rate := binsOf(in.Shape), cmp.Or(in.Rate, o.Rate)
	top := float64(rate / 2)
	bands := spectral.Mel{Bands: o.Bands, Low: o.Low, High: cmp.Or(o.High, top), Slaney: o.Scale == "slaney", EqualArea: o.Norm == "slaney"}
	switch {
	case rate == 0:
		return in, &Mistake{Message: "mel needs the sample rate, which is not known here",
			Suggestion: "add - {op: resample, sample_rate: 16000} above spectrogram, and crop or transpose bins only below mel; if a step for arrays took the clip, give sample_rate"}
	case o.Rate != 0 && o.Rate != rate:
		return in, &Mistake{Param: "sample_rate", Message: fmt.Sprintf("the clips are at %d Hz here", rate), Suggestion: "remove sample_rate"}
	case bins < 2 || o.bank != nil && o.madeFor != [2]int{bins, rate}:
		return in, &Mistake{Param: "in", Message: "mel needs spectrograms with one number of bins, at one rate", Suggestion: "give each kind a mel step of its own"}
	case bands.Low >= bands.High || bands.High > float64(rate)/2:
		return in, &Mistake{Param: "f_max", Message: fmt.Sprintf("bands from %v to %v Hz do not fit clips at %d Hz", bands.Low, bands.High, rate),
			Suggestion: fmt.Sprintf("keep f_min below f_max, and f_max at most %v", top)}
	}
	o.bank, o.madeFor = bands.Bank(bins, top), [2]int{bins, rate}
	in.Shape, in.Rate = (&spectral.Pass{Bank: o.bank}).Reshape(slices.Clone(in.Shape)), rate
	return in, nil
}

func (o *mel) Analyze(recipe *spectral.Recipe, _ *Random) error {
	if rate := recipe.Source.Rate; rate != 0 && rate != o.madeFor[1] {
		return BadSample("the clip is at %d Hz, but sample_rate is %d; add a resample step", rate, o.madeFor[1])
	}
	return recipe.Add(spectral.Pass{Bank: o.bank})
}
