package ops

import (
	"fmt"
	"slices"

	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[normalize](Spec{
		Name:  "normalize",
		Doc:   "Turns an image into a tensor of (level / 255 - mean) / std, as torchvision's ToTensor and Normalize do. An array becomes (value - mean) / std.",
		Takes: []Kind{tensor.ImageKind, tensor.TensorKind, tensor.AudioKind},
	})
}

type normalize struct {
	Mean   []float64        `param:"mean" default:"0" min:"-1e30" max:"1e30" doc:"for all channels or for each; for an image, on the scale of 0 to 1"`
	Std    []float64        `param:"std" default:"1" min:"1e-30" max:"1e30" doc:"for all channels or for each, on the same scale"`
	DType  tensor.DType     `param:"dtype" default:"float32" enum:"float32,float16,bfloat16" doc:"the element type"`
	Layout primitive.Layout `param:"layout" default:"chw" enum:"chw,hwc" doc:"channels first or last: where an image's go, and where an array's are"`

	Standardize []int   `param:"standardize" doc:"in place of mean and std, use an array's own, taken over these axes; -1 is the last"`
	Epsilon     float64 `param:"epsilon" default:"0" min:"0" max:"1" doc:"what standardize adds to the variance"`
}

func (o *normalize) Check() error {
	switch {
	case len(o.Mean) == 0 || len(o.Std) == 0 || len(o.Mean) != len(o.Std) && min(len(o.Mean), len(o.Std)) > 1:
		return &Mistake{Param: "std", Message: fmt.Sprintf("mean has %d values, and std %d", len(o.Mean), len(o.Std)), Suggestion: "give each one value, or one for each channel"}
	case o.Standardize != nil && (o.channels() > 1 || o.Mean[0] != 0 || o.Std[0] != 1):
		return &Mistake{Param: "standardize", Message: "standardize takes the place of mean and std", Suggestion: "keep one or the other"}
	case o.Standardize == nil && o.Epsilon != 0:
		return &Mistake{Param: "epsilon", Message: "epsilon is for standardize", Suggestion: "remove it"}
	}
	return nil
}

// channels is the number of them that have values of their own.
func (o *normalize) channels() int { return max(len(o.Mean), len(o.Std)) }

func (o *normalize) ofChannel(channel int) (mean, std float32) {
	return float32(o.Mean[channel%len(o.Mean)]), float32(o.Std[channel%len(o.Std)])
}

// checkForImage catches, above all, values that are on the scale of levels.
func (o *normalize) checkForImage(channels int) error {
	const scale = "an image's are on the scale of 0 to 1, so divide levels by 255"
	switch {
	case o.Standardize != nil:
		return &Mistake{Param: "standardize", Message: "standardize is for arrays, not images", Suggestion: "give mean and std"}
	case slices.Min(o.Mean) < -1 || slices.Max(o.Mean) > 1:
		return &Mistake{Param: "mean", Message: fmt.Sprintf("mean cannot be %v", o.Mean), Suggestion: "give values from -1 up to 1; " + scale}
	case slices.Min(o.Std) < 0.0001 || slices.Max(o.Std) > 10:
		return &Mistake{Param: "std", Message: fmt.Sprintf("std cannot be %v", o.Std), Suggestion: "give values from 0.0001 up to 10; " + scale}
	case o.channels() > 1 && channels == 1:
		return &Mistake{Param: "mean", Message: fmt.Sprintf("%d values are given for a gray image", o.channels()), Suggestion: "give one mean and one std"}
	case o.channels() > 1 && o.channels() != channels:
		return &Mistake{Param: "mean", Message: fmt.Sprintf("%d values are given for %d channels", o.channels(), channels), Suggestion: "give one, or one for each channel"}
	}
	return nil
}

func (o *normalize) Infer(in Field) (Field, error) {
	if isArray(in) {
		return o.inferArray(in)
	}
	height, width, channels := in.Shape[0], in.Shape[1], in.Shape[2]
	if in.DType != tensor.Uint8 {
		return in, &Mistake{Message: "a 16-bit image cannot be normalized", Suggestion: "decode it with dtype: uint8, or scale it in the trainer"}
	}
	if err := o.checkForImage(channels); err != nil {
		return in, err
	}
	out := Field{Kind: tensor.TensorKind, DType: o.DType, Shape: tensor.Shape{channels, height, width}}
	if o.Layout == primitive.HWC {
		out.Shape = in.Shape
	}
	return out, nil
}

func (o *normalize) Store(in Field) *primitive.Store {
	mean, std := make([]float32, in.Shape[2]), make([]float32, in.Shape[2])
	for channel := range mean {
		mean[channel], std[channel] = o.ofChannel(channel)
	}
	return primitive.Normalize(o.DType, o.Layout, mean, std)
}
