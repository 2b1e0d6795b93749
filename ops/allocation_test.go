package ops

import (
	"image"
	"testing"

	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/random"
	"github.com/stoker-ml/stoker/internal/scene"
)

func TestAugmentationsAllocateNothing(t *testing.T) {
	for _, step := range [][]string{
		{"color_jitter", "brightness", "0.4", "hue", "0.1"}, {"grayscale"}, {"solarize", "threshold", "9"}, {"posterize", "bits", "2"},
		{"invert"}, {"equalize"}, {"autocontrast"}, {"sharpness"}, {"gaussian_blur", "kernel_size", "5"}, {"gaussian_noise"},
		{"random_erasing"}, {"rand_augment"}, {"rand_augment", "timm", "rand-m7-mstd0.5"}, {"trivial_augment"}, {"auto_augment"},
	} {
		operator := Find(step[0]).New()
		params.SetDefaults(operator)
		for i := 1; i < len(step); i += 2 {
			if err := params.Set(operator, step[i], step[i+1]); err != nil {
				t.Fatal(err)
			}
		}
		if checker, checks := operator.(interface{ Check() error }); checks {
			if err := checker.Check(); err != nil {
				t.Fatal(err)
			}
		}
		img, recipe, stream := new(Image), new(primitive.Recipe), random.New(0, random.Augmenting)
		// Many samples make one run, since the count is rounded down and some transformations are rare.
		describe := func() {
			for range 500 {
				recipe.Begin(image.Pt(40, 30), false, true)
				scene.Begin(img, recipe)
				if err := operator.(Transform).Describe(img, &stream); err != nil {
					t.Fatal(err)
				}
			}
		}
		if n := testing.AllocsPerRun(4, describe); n > 0 {
			t.Errorf("%v allocates %v times", step, n)
		}
	}
}
