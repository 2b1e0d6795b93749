package ops

import (
	"fmt"
	"slices"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/strided"
	"github.com/stoker-ml/stoker/internal/tensor"
)

var (
	arrays             = []Kind{tensor.TensorKind, tensor.AudioKind}
	picturesAndTensors = []Kind{tensor.ImageKind, tensor.MaskKind, tensor.TensorKind}
)

// maxElements bounds what a step may make of an array.
const maxElements = 1 << 30

func isArray(in Field) bool { return slices.Contains(arrays, in.Kind) }

// asTensor is an array's field with elements of another type. A tensor has a Rate only if it is a spectrogram.
func asTensor(in Field, dtype tensor.DType) Field {
	if in.Kind == tensor.AudioKind {
		in.Rate = 0
	}
	in.Kind, in.DType = tensor.TensorKind, dtype
	return in
}

// rearranged is the field of an array whose elements move.
func rearranged(in Field, shape tensor.Shape) (Field, error) {
	if in.Per != "" {
		return in, &Mistake{Param: "in", Message: "this field has a row for each of " + in.Per + ", and cannot be rearranged", Suggestion: "choose another field with in"}
	}
	if isTooLarge(shape) {
		return in, &Mistake{Message: fmt.Sprintf("the result would be %v, and the limit is %d elements", shape, maxElements)}
	}
	out := asTensor(in, in.DType)
	if binsOf(shape) != binsOf(in.Shape) {
		out.Rate = 0 // they no longer run from 0 to half the rate, as mel assumes
	}
	out.Shape = shape
	return out, nil
}

func isTooLarge(shape tensor.Shape) bool {
	elements := 1.0 // which cannot wrap around
	for _, length := range shape {
		elements *= float64(max(length, 1))
	}
	return elements > maxElements
}

// copyView makes out a view of in.
func copyView(in, out *Array, axes []strided.Axis, outside strided.Outside) error {
	shape := make(tensor.Shape, 0, len(strided.Room{}))
	for _, axis := range axes {
		shape = append(shape, axis.Length)
	}
	if isTooLarge(shape) {
		return fault.OverLimit.Errorf("the result would be %s, and the limit is %d elements", shape.String(), maxElements)
	}
	out.Reset(in.DType, shape...)
	if len(in.Data) == 0 && len(out.Data) > 0 && outside.Border != primitive.Constant {
		return BadSample("the array is %v, and has nothing to repeat as padding", in.Shape)
	}
	out.Rate = in.Rate
	strided.Copy(out.Data, in.Data, in.DType.Size(), axes, outside)
	return nil
}

// fromStart numbers an axis that may be counted from the end.
func fromStart(axis, rank int) int { return (axis + rank) % rank }

// checkAxes checks that a parameter names different axes of a field.
func checkAxes(param string, axes []int, in Field) error {
	rank := len(in.Shape)
	for i, axis := range axes {
		if axis < -rank || axis >= rank {
			return &Mistake{Param: param, Message: fmt.Sprintf("%s has no axis %d", in, axis), Suggestion: "count a sample's own axes, from 0, or from -1 at the end"}
		}
		if slices.ContainsFunc(axes[:i], func(earlier int) bool { return fromStart(earlier, rank) == fromStart(axis, rank) }) {
			return &Mistake{Param: param, Message: fmt.Sprintf("the axis %d is named twice", fromStart(axis, rank)), Suggestion: "name it once"}
		}
	}
	return nil
}

// checkRank checks that a field has the axes that a parameter speaks of.
func checkRank(param string, axes int, in Field) error {
	if axes > len(in.Shape) {
		return &Mistake{Param: param, Message: fmt.Sprintf("%s has too few axes for this %s", in, param), Suggestion: "give fewer values, or choose another field with in"}
	}
	return nil
}

// lastAxes is how many axes a parameter with that many lengths is for. As in torchvision, one length stands for two, if there are two.
func lastAxes(lengths, rank int) int {
	if lengths == 1 && rank > 1 {
		return 2
	}
	return lengths
}
