package ops

import (
	"fmt"
	"math"
	"slices"

	"github.com/stoker-ml/stoker/internal/npy"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func (o *normalize) inferArray(in Field) (Field, error) {
	if err := checkAxes("standardize", o.Standardize, in); err != nil {
		return in, err
	}
	if from, to := o.standardized(len(in.Shape)); o.Standardize != nil && to-from != len(o.Standardize) {
		return in, &Mistake{Param: "standardize", Message: "standardize needs axes that lie next to each other", Suggestion: "transpose the array first"}
	}
	if given := o.channels(); given > 1 && (len(in.Shape) == 0 || !slices.Contains([]int{given, tensor.Varies}, in.Shape[o.channelAxis(in.Shape)])) {
		return in, &Mistake{Param: "mean", Message: fmt.Sprintf("%d values are given for %s", given, in),
			Suggestion: "give one for each channel; channels are the first axis, or the last with layout: hwc"}
	}
	return asTensor(in, o.DType), nil
}

func (o *normalize) channelAxis(shape tensor.Shape) int {
	if o.Layout == primitive.HWC {
		return len(shape) - 1
	}
	return 0
}

// standardized is the range of axes that standardize spans.
func (o *normalize) standardized(rank int) (from, to int) {
	from = rank
	for _, axis := range o.Standardize {
		from, to = min(from, fromStart(axis, rank)), max(to, fromStart(axis, rank)+1)
	}
	return from, to
}

func (o *normalize) Apply(in, out *Array, _ *Random) error {
	err := castArray(in, out, tensor.Float32)
	if err != nil {
		return err
	}
	switch values, channels := Elements[float32](out), o.channels(); {
	case len(values) == 0:
	case o.Standardize != nil:
		from, to := o.standardized(len(in.Shape))
		stride := in.Shape[to:].Elements()
		for block := range slices.Chunk(values, in.Shape[from:].Elements()) {
			for first := range stride {
				mean, std := moments(block[first:], stride, o.Epsilon)
				shiftAndScale(block[first:], stride, mean, std)
			}
		}
	case channels > 1 && in.Shape[o.channelAxis(in.Shape)] != channels:
		return BadSample("the array is %v, but mean and std are for %d channels", in.Shape, channels)
	default:
		for channel := range channels {
			mean, std := o.ofChannel(channel)
			if size := len(values) / channels; o.Layout == primitive.HWC {
				shiftAndScale(values[channel:], channels, mean, std)
			} else {
				shiftAndScale(values[channel*size:][:size], 1, mean, std)
			}
		}
	}
	if o.DType != tensor.Float32 {
		out.DType = o.DType
		out.Data, err = npy.Array{Type: npy.TypeOf(tensor.Float32), Data: out.Data}.Append(out.Data[:0], o.DType)
	}
	return err
}

// moments gives the mean and the standard deviation of every stride-th value. That of equal values is taken as 1.
func moments(values []float32, stride int, epsilon float64) (mean, std float32) {
	// Measuring from the first value keeps a large offset from cancelling the variance's digits.
	origin, count := float64(values[0]), float64((len(values)+stride-1)/stride)
	var sum, squares float64
	for i := 0; i < len(values); i += stride {
		distance := float64(values[i]) - origin
		sum, squares = sum+distance, squares+float64(distance*distance)
	}
	offset := sum / count
	if std = float32(math.Sqrt(max(squares/count-float64(offset*offset), 0) + epsilon)); std == 0 {
		std = 1
	}
	return float32(origin + offset), std
}

func shiftAndScale(values []float32, stride int, mean, std float32) {
	for i := 0; i < len(values); i += stride {
		values[i] = (values[i] - mean) / std
	}
}
