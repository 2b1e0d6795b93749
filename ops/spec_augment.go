package ops

import "github.com/stoker-ml/stoker/internal/spectral"

func init() {
	Register[frequencyMask](Spec{
		Name:  "frequency_mask",
		Doc:   "Blanks random bands of a spectrogram, as SpecAugment and torchaudio's FrequencyMasking do.",
		Takes: spectrograms, Random: true,
	})
	Register[timeMask](Spec{
		Name:  "time_mask",
		Doc:   "Blanks random runs of a spectrogram's frames, as SpecAugment and torchaudio's TimeMasking do.",
		Takes: spectrograms, Random: true,
	})
}

type (
	frequencyMask struct{ maskParams }
	timeMask      struct{ maskParams }
)

// maskParams is the parameters of both of SpecAugment's masks.
type maskParams struct {
	Width    int     `param:"width" required:"true" min:"1" max:"1000000" doc:"each mask's width is drawn from below this"`
	Count    int     `param:"count" default:"1" min:"1" max:"64" doc:"the number of masks"`
	MaxShare float64 `param:"max_share" default:"1" above:"0" max:"1" doc:"also keep each width below this share of the axis"`
	Value    float64 `param:"value" default:"0" min:"-1e30" max:"1e30" doc:"what a mask holds"`
}

func (*maskParams) Infer(in Field) (Field, error) { return in, checkSpectrogram(in) }

func (o *frequencyMask) Analyze(recipe *spectral.Recipe, random *Random) error {
	return o.draw(recipe, false, recipe.Bins(), random)
}

func (o *timeMask) Analyze(recipe *spectral.Recipe, random *Random) error {
	return o.draw(recipe, true, recipe.Frames(), random)
}

func (m *maskParams) draw(recipe *spectral.Recipe, inTime bool, length int, random *Random) (err error) {
	widest := min(m.Width, int(m.MaxShare*float64(length)))
	for i := 0; i < m.Count && err == nil; i++ {
		width := random.Uniform(0, float64(widest))
		if first := int(random.Uniform(0, float64(length)-width)); width >= 1 {
			err = recipe.Add(spectral.Pass{Mask: spectral.Mask{InTime: inTime, First: first, End: first + int(width), Value: float32(m.Value)}})
		}
	}
	return err
}
