package ops

import "github.com/stoker-ml/stoker/internal/tensor"

func init() {
	Register[PadBatch](Spec{
		Name: "pad_batch",
		Doc: "Pads fields of varying size to the largest in their batch, below and to the right, and adds each sample's own shape as the output FIELD_shape. " +
			"Without in, it pads every output whose size varies.",
	})
}

// PadBatch says how outputs of varying size are joined. The executor does the padding.
type PadBatch struct {
	Multiple int       `param:"multiple" default:"1" min:"1" max:"4096" doc:"round the padded lengths up to a multiple of this, except the numbers of boxes and keypoints"`
	Fill     []float64 `param:"fill" len:"1" doc:"the padding; by default 255 for a mask of classes, -1 for signed integers such as labels, and otherwise 0"`
}

// Infer passes the field on.
func (*PadBatch) Infer(in Field) (Field, error) { return in, nil }

// FillFor is the value that pads a field.
func (o *PadBatch) FillFor(field Field) float64 {
	switch {
	case o.Fill != nil:
		return o.Fill[0]
	case field.Kind == tensor.MaskKind && field.Per == "":
		return 255
	case field.DType.IsSignedInteger():
		return -1
	}
	return 0
}
