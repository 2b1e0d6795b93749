package ops

import (
	"sync"

	"github.com/stoker-ml/stoker/internal/spectral"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[resample](Spec{
		Name:  "resample",
		Doc:   "Brings clips to one sample rate with a windowed sinc, as torchaudio's Resample does. A clip that has the rate is left as it is.",
		Takes: sounds,
	})
}

// maxResamplers bounds the filters that a step keeps, since files choose the rates.
const maxResamplers = 16

type resample struct {
	Rate      int     `param:"sample_rate" required:"true" min:"1" max:"768000" doc:"in hertz"`
	Crossings int     `param:"lowpass_filter_width" default:"6" min:"1" max:"128" doc:"the sinc's zero crossings on each side; more are sharper and slower"`
	Rolloff   float64 `param:"rolloff" default:"0.99" min:"0.1" max:"1" doc:"the cutoff, as a share of half the lower rate"`

	mutex  sync.Mutex
	byRate map[int]*spectral.Resampler
}

func (o *resample) Infer(in Field) (Field, error) {
	samples := tensor.Varies
	if in.Rate > 0 && lengthOf(in.Shape) != tensor.Varies {
		samples = spectral.Resampled(lengthOf(in.Shape), in.Rate, o.Rate)
	}
	in.Rate = o.Rate
	return withLength(in, samples), nil
}

func (o *resample) Apply(in, out *Array, _ *Random) error {
	if in.Rate == o.Rate {
		out.Set(in)
		return nil
	}
	resampler, err := o.from(in.Rate)
	if err != nil {
		return err
	}
	return eachChannel(in, out, spectral.Resampled(lengthOf(in.Shape), in.Rate, o.Rate), o.Rate, resampler.Run)
}

func (o *resample) from(rate int) (resampler *spectral.Resampler, err error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.byRate == nil || len(o.byRate) > maxResamplers {
		o.byRate = map[int]*spectral.Resampler{}
	}
	if o.byRate[rate] == nil {
		o.byRate[rate], err = spectral.NewResampler(rate, o.Rate, o.Crossings, o.Rolloff)
	}
	return o.byRate[rate], err
}
