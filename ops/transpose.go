package ops

import (
	"fmt"

	"github.com/stoker-ml/stoker/internal/strided"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[transpose](Spec{
		Name:  "transpose",
		Doc:   "Reorders an array's axes, as NumPy's transpose does.",
		Takes: arrays, Geometric: true,
	})
}

type transpose struct {
	Axes []int `param:"axes" doc:"for each new axis, the old one; [2, 0, 1] brings channels to the front. By default the order is reversed"`
}

func (o *transpose) Infer(in Field) (Field, error) {
	if o.Axes != nil && len(o.Axes) != len(in.Shape) {
		return in, &Mistake{Param: "axes", Message: fmt.Sprintf("%d axes are given for %s", len(o.Axes), in), Suggestion: "name each of a sample's own axes once"}
	}
	if err := checkAxes("axes", o.Axes, in); err != nil {
		return in, err
	}
	shape := make(tensor.Shape, len(in.Shape))
	for i := range shape {
		shape[i] = in.Shape[o.oldAxis(i, len(shape))]
	}
	return rearranged(in, shape)
}

func (o *transpose) Apply(in, out *Array, _ *Random) error {
	var room, newRoom strided.Room
	old, axes := room.Whole(in.Shape), newRoom[:0]
	for i := range old {
		axes = append(axes, old[o.oldAxis(i, len(old))])
	}
	return copyView(in, out, axes, strided.Outside{})
}

func (o *transpose) oldAxis(axis, rank int) int {
	if o.Axes == nil {
		return rank - 1 - axis
	}
	return fromStart(o.Axes[axis], rank)
}
