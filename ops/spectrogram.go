package ops

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stoker-ml/stoker/internal/spectral"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[spectrogram](Spec{
		Name:  "spectrogram",
		Doc:   "Turns a clip into float32 [n_fft / 2 + 1, frames], or that for each channel, as torchaudio's Spectrogram does.",
		Takes: []Kind{tensor.AudioKind, tensor.TensorKind},
	})
}

type spectrogram struct {
	Size    int    `param:"n_fft" default:"400" min:"2" max:"16384" doc:"the samples in a frame"`
	Length  int    `param:"win_length" default:"auto" min:"2" max:"16384" doc:"those that the window covers; by default all"`
	Hop     int    `param:"hop_length" default:"auto" min:"1" max:"16384" doc:"the step between frames; by default half the window"`
	Window  string `param:"window" default:"hann" enum:"hann,hamming,rectangular" doc:"periodic, as in PyTorch"`
	Power   int    `param:"power" default:"2" min:"1" max:"2" doc:"2 for power, or 1 for magnitude"`
	Center  bool   `param:"center" default:"true" doc:"pad the clip by half a frame at both ends"`
	PadMode string `param:"pad_mode" default:"reflect" enum:"reflect,constant" doc:"what that padding holds; librosa's default is constant"`

	fourier spectral.Fourier
}

// windowFloors is each window's height at its ends.
var windowFloors = map[string]float64{"hann": 0, "hamming": 0.08, "rectangular": 1}

func (o *spectrogram) Check() (err error) {
	length := cmp.Or(o.Length, o.Size)
	if length > o.Size {
		return &Mistake{Param: "win_length", Message: fmt.Sprintf("a window of %d does not fit a frame of %d", length, o.Size), Suggestion: "raise n_fft"}
	}
	o.fourier = spectral.Fourier{Size: o.Size, Hop: cmp.Or(o.Hop, length/2), Reflects: o.PadMode == "reflect", Magnitudes: o.Power == 1}
	if o.Center {
		o.fourier.Margin = o.Size / 2
	}
	if o.fourier.Stages, err = spectral.Factorize(spectral.Cosine(windowFloors[o.Window], length, o.Size)); err != nil {
		return &Mistake{Param: "n_fft", Message: err.Error(), Suggestion: "use it as win_length, and round n_fft up to a power of two"}
	}
	return nil
}

func (o *spectrogram) Infer(in Field) (Field, error) {
	if in.DType != tensor.Float32 || len(in.Shape) == 0 {
		return in, &Mistake{Param: "in", Message: fmt.Sprintf("spectrogram takes audio, or float32 with time as the last axis, not %s", in), Suggestion: "cast it, or choose another field with in"}
	}
	if samples := lengthOf(in.Shape); samples != tensor.Varies && samples < o.fourier.Shortest() {
		return in, &Mistake{Param: "n_fft", Message: fmt.Sprintf("clips of %d samples are too short for a frame", samples), Suggestion: "lower n_fft, or lengthen them"}
	}
	pass := spectral.Pass{Fourier: &o.fourier}
	return Field{Kind: tensor.TensorKind, DType: tensor.Float32, Shape: pass.Reshape(slices.Clone(in.Shape)), Rate: in.Rate}, nil
}

func (o *spectrogram) Analyze(recipe *spectral.Recipe, _ *Random) error {
	return recipe.Add(spectral.Pass{Fourier: &o.fourier})
}
