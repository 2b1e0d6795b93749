package ops

import (
	"fmt"
	"slices"

	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[reshape](Spec{
		Name:  "reshape",
		Doc:   "Gives an array's elements another shape, in row-major order.",
		Takes: arrays, Geometric: true,
	})
}

type reshape struct {
	Shape tensor.Shape `param:"shape" required:"true" min:"-1" doc:"one sample's new shape, in which -1 is whatever length is left"`
}

func (o *reshape) Check() error {
	if free := slices.Index(o.Shape, tensor.Varies); free >= 0 && (slices.Contains(o.Shape[free+1:], tensor.Varies) || slices.Contains(o.Shape, 0)) {
		return &Mistake{Param: "shape", Message: "shape does not settle what -1 stands for", Suggestion: "write -1 once, and no 0"}
	}
	return nil
}

func (o *reshape) Infer(in Field) (Field, error) {
	shape, fits := o.Shape, true
	if elements := in.Shape.Elements(); elements != tensor.Varies && !isTooLarge(shape) {
		shape, fits = o.settle(nil, elements)
	}
	if !fits {
		return in, &Mistake{Param: "shape", Message: fmt.Sprintf("%s cannot be reshaped to %v", in, o.Shape), Suggestion: "give one sample's shape, without the batch's axis"}
	}
	in.Rate = 0
	return rearranged(in, shape)
}

func (o *reshape) Apply(in, out *Array, _ *Random) error {
	out.Set(in)
	var fits bool
	if out.Shape, fits = o.settle(out.Shape[:0], in.Shape.Elements()); !fits {
		return BadSample("the array is %v, and cannot be reshaped to %v", in.Shape, o.Shape)
	}
	return nil
}

// settle writes into shape the one that an array of that many elements takes.
func (o *reshape) settle(shape tensor.Shape, elements int) (_ tensor.Shape, fits bool) {
	shape = append(shape, o.Shape...)
	if free := slices.Index(shape, tensor.Varies); free >= 0 {
		shape[free] = 1
		shape[free] = elements / shape.Elements()
	}
	return shape, shape.Elements() == elements
}
