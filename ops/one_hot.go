package ops

import (
	"fmt"

	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[oneHot](Spec{
		Name:  "one_hot",
		Doc:   "Turns a label into a float32 probability for each class, as mixup and cutmix need.",
		Takes: []Kind{tensor.TensorKind}, In: "label",
	})
}

type oneHot struct {
	Classes   int     `param:"classes" required:"true" min:"1" max:"1000000" doc:"the number of classes"`
	Smoothing float64 `param:"smoothing" default:"0" min:"0" max:"1" doc:"the share that is spread evenly over all classes"`
}

func (o *oneHot) Infer(in Field) (Field, error) {
	if in.DType != tensor.Int64 || len(in.Shape) != 0 {
		return in, &Mistake{Param: "in", Message: fmt.Sprintf("one_hot takes one int64 label for each sample, not %s", in), Suggestion: "choose another field with in"}
	}
	return Field{Kind: tensor.TensorKind, DType: tensor.Float32, Shape: tensor.Shape{o.Classes}}, nil
}

func (o *oneHot) Apply(in, out *Array, _ *Random) error {
	label := Elements[int64](in)[0]
	if label < 0 || label >= int64(o.Classes) {
		return BadSample("the label is %d, but classes: %d allows 0 to %d", label, o.Classes, o.Classes-1)
	}
	out.Reset(tensor.Float32, o.Classes)
	shares, floor := Elements[float32](out), o.Smoothing/float64(o.Classes)
	for class := range shares {
		shares[class] = float32(floor)
	}
	shares[label] = float32(1 - o.Smoothing + floor)
	return nil
}
