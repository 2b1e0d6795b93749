package ops

import "github.com/stoker-ml/stoker/internal/tensor"

func init() {
	Register[padBatch](Spec{
		Name: "pad_batch",
		Doc: "Pads fields of varying size to the largest in their batch, below and to the right, and adds each sample's own shape as the output FIELD_shape. " +
			"Without in, it pads every output whose size varies.",
	})
}

type padBatch struct {
	Multiple int       `param:"multiple" default:"1" min:"1" max:"4096" doc:"round the padded lengths up to a multiple of this, except the numbers of boxes and keypoints"`
	Fill     []float64 `param:"fill" len:"1" doc:"the padding; by default 255 for a mask of classes, -1 for signed integers such as labels, and otherwise 0"`
}

func (*padBatch) Infer(in Field) (Field, error) { return in, nil }

func (o *padBatch) Padding(field Field) (fill float64, multiple int) {
	switch {
	case o.Fill != nil:
		fill = o.Fill[0]
	case field.Kind == tensor.MaskKind && field.Per == "":
		fill = 255
	case field.DType.IsSignedInteger():
		fill = -1
	}
	return fill, o.Multiple
}
