package ops

import (
	"fmt"

	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[normalize](Spec{
		Name:  "normalize",
		Doc:   "Turns an image into a tensor of (level / 255 - mean) / std, as torchvision's ToTensor and Normalize do.",
		Takes: []Kind{tensor.ImageKind},
	})
}

type normalize struct {
	Mean   []float64        `param:"mean" default:"0" len:"1,3" min:"-1" max:"1" doc:"for all channels or for each, on the scale of 0 to 1"`
	Std    []float64        `param:"std" default:"1" len:"1,3" min:"0.0001" max:"10" doc:"for all channels or for each, on the same scale"`
	DType  tensor.DType     `param:"dtype" default:"float32" enum:"float32,float16,bfloat16" doc:"the element type"`
	Layout primitive.Layout `param:"layout" default:"chw" enum:"chw,hwc" doc:"channels first or last"`
}

func (o *normalize) Infer(in Field) (Field, error) {
	height, width, channels := in.Shape[0], in.Shape[1], in.Shape[2]
	if in.DType != tensor.Uint8 {
		return in, &Mistake{Message: "a 16-bit image cannot be normalized", Suggestion: "decode it with dtype: uint8, or scale it in the trainer"}
	}
	if given := max(len(o.Mean), len(o.Std)); given > channels {
		return in, &Mistake{Param: "mean", Message: fmt.Sprintf("%d values are given for a gray image", given), Suggestion: "give one mean and one std"}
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
		mean[channel], std[channel] = float32(o.Mean[channel%len(o.Mean)]), float32(o.Std[channel%len(o.Std)])
	}
	return primitive.Normalize(o.DType, o.Layout, mean, std)
}
