package ops

import (
	"math"

	"github.com/stoker-ml/stoker/internal/primitive"
)

func init() {
	Register[addNoise](Spec{
		Name:  "add_noise",
		Doc:   "Adds white Gaussian noise to each channel of a clip, at a random ratio of signal to noise.",
		Takes: sounds, Random: true,
	})
}

type addNoise struct {
	SNR []float64 `param:"snr" required:"true" len:"1,2" min:"-60" max:"120" doc:"the ratio of the clip's power to the noise's, in decibels, or its range"`
}

func (o *addNoise) Check() error { return checkRange("snr", o.SNR) }

func (*addNoise) Infer(in Field) (Field, error) { return in, nil }

func (o *addNoise) Apply(in, out *Array, random *Random) error {
	share := amplitudeOf(-random.Uniform(o.SNR[0], o.SNR[len(o.SNR)-1]))
	return eachChannel(in, out, lengthOf(in.Shape), in.Rate, func(dst, src []float32) {
		energy := 0.0
		for _, sample := range src {
			energy += float64(sample) * float64(sample) // exact, so fusing changes nothing
		}
		deviation, key := float32(share*math.Sqrt(energy/float64(len(src)))), random.Uint64()
		for i, sample := range src {
			dst[i] = sample + float32(deviation*primitive.Normal(key, i))
		}
	})
}
