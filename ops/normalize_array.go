package ops

import (
	"fmt"
	"slices"

	"github.com/stoker-ml/stoker/internal/npy"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/standard"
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

func (o *normalize) Apply(in, out *Array, _ *Random) (err error) {
	if channels := o.channels(); channels > 1 && in.Shape[o.channelAxis(in.Shape)] != channels {
		return BadSample("the array is %v, but mean and std are for %d channels", in.Shape, channels)
	}
	if in.DType == tensor.Float32 {
		out.Reset(tensor.Float32, in.Shape...)
		out.Rate = in.Rate
	} else if in, err = out, castArray(in, out, tensor.Float32); err != nil {
		return err
	}
	switch dst, src := Elements[float32](out), Elements[float32](in); {
	case len(src) == 0:
	case o.Standardize != nil:
		o.standardize(dst, src, in.Shape)
	default:
		o.scaleChannels(dst, src)
	}
	if o.DType != tensor.Float32 {
		out.DType = o.DType
		out.Data, err = npy.Array{Type: npy.TypeOf(tensor.Float32), Data: out.Data}.Append(out.Data[:0], o.DType)
	}
	return err
}

func (o *normalize) standardize(dst, src []float32, shape tensor.Shape) {
	from, to := o.standardized(len(shape))
	block, stride := shape[from:].Elements(), shape[to:].Elements()
	for end := block; end <= len(src); end += block {
		for first := end - block; first < end-block+stride; first++ {
			mean, std := standard.Moments(src[first:end], stride, o.Epsilon)
			standard.Scale(dst[first:end], src[first:end], stride, mean, std)
		}
	}
}

func (o *normalize) scaleChannels(dst, src []float32) {
	size := len(src) / o.channels()
	for channel := range o.channels() {
		first, end, stride := channel*size, (channel+1)*size, 1
		if o.Layout == primitive.HWC {
			first, end, stride = channel, len(src), o.channels()
		}
		mean, std := o.ofChannel(channel)
		standard.Scale(dst[first:end], src[first:end], stride, mean, std)
	}
}
