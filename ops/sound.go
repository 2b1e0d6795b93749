package ops

import (
	"fmt"
	"math"
	"slices"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/random"
	"github.com/stoker-ml/stoker/internal/spectral"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// The kinds that steps for clips and for spectrograms take.
var (
	sounds       = []Kind{tensor.AudioKind}
	spectrograms = []Kind{tensor.TensorKind}
)

// withLength gives a clip another number of samples.
func withLength(in Field, samples int) Field {
	in.Shape = slices.Clone(in.Shape)
	in.Shape[len(in.Shape)-1] = samples
	return in
}

func lengthOf(shape tensor.Shape) int { return shape[len(shape)-1] }

// binsOf is the height of a spectrogram of that shape, or 0 if it cannot be one.
func binsOf(shape tensor.Shape) int {
	if len(shape) < 2 {
		return 0
	}
	return shape[len(shape)-2]
}

func samplesIn(seconds float64, rate int) int { return int(math.Round(seconds * float64(rate))) }

// amplitudeOf is the factor that makes a sound louder by some decibels.
func amplitudeOf(decibels float64) float64 { return random.Exp(float64(decibels * (math.Ln10 / 20))) }

// eachChannel gives out the channels of in, with the given length and rate, and has fill write each.
func eachChannel(in, out *Array, samples, rate int, fill func(dst, src []float32)) error {
	channels := in.Shape[:len(in.Shape)-1].Elements()
	if channels*samples > spectral.MaxElements {
		return fault.OverLimit.Errorf("the clip would have %d samples, and the limit is %d", channels*samples, spectral.MaxElements)
	}
	var shape [2]int
	rank := copy(shape[:], in.Shape)
	shape[rank-1] = samples
	out.Reset(tensor.Float32, shape[:rank]...)
	out.Rate = rate
	for channel := range channels {
		fill(Elements[float32](out)[channel*samples:][:samples], Elements[float32](in)[channel*lengthOf(in.Shape):][:lengthOf(in.Shape)])
	}
	return nil
}

// excerpt copies samples from first on, with silence for those that lie outside the clip.
func excerpt(in, out *Array, first, samples int) error {
	return eachChannel(in, out, samples, in.Rate, func(dst, src []float32) {
		lead := max(-first, 0)
		copied := copy(dst[lead:], src[first+lead:])
		clear(dst[:lead])
		clear(dst[lead+copied:])
	})
}

func checkSpectrogram(in Field) error {
	if in.DType != tensor.Float32 || len(in.Shape) < 2 {
		return &Mistake{Param: "in", Message: fmt.Sprintf("this step takes a spectrogram, float32 [..., bins, frames], not %s", in), Suggestion: "add - op: spectrogram above it"}
	}
	return nil
}
