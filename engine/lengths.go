package engine

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/stoker-ml/stoker/internal/audio"
	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/files"
	"github.com/stoker-ml/stoker/internal/npy"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// measure finds every sample's length, for group_by_length. A bad sample has none, and is reported when its turn comes.
func (s *setup) measure(ctx context.Context, dataset contract.Dataset) ([]float32, error) {
	lengths, field := make([]float32, dataset.Len()), s.plan.LengthField
	measurer, isQuick := dataset.(contract.Measurer)
	isQuick = isQuick && field.Kind == tensor.BytesKind
	announce := sync.OnceFunc(func() {
		if _, isRemote := dataset.(contract.Fetcher); isRemote || !isQuick && field.Kind == tensor.BytesKind {
			s.log.Info("reading every sample once, to group them by length", "field", field.Name)
		}
	})
	return lengths, files.Sweep(ctx, len(lengths), func(ctx context.Context, i int, scratch *struct{ read, decoded tensor.Array }) error {
		if isQuick {
			if length, known := measurer.Length(i, field.ID); known {
				lengths[i] = float32(length)
				return nil
			}
		}
		announce()
		if err := fetchAndRead(ctx, dataset, i, field.ID, &scratch.read); err == nil {
			lengths[i] = lengthOf(field.Field, &scratch.read, &scratch.decoded)
		} else if !errors.As(err, new(*fault.SampleError)) {
			return err
		}
		return nil
	})
}

// fetchAndRead is a Read that does not outwait ctx.
func fetchAndRead(ctx context.Context, dataset contract.Dataset, index, field int, into *tensor.Array) error {
	if fetcher, fetches := dataset.(contract.Fetcher); fetches {
		release, err := fetcher.Fetch(ctx, []int{index})
		if err != nil {
			return err
		}
		defer release()
	}
	return dataset.Read(index, field, into)
}

// lengthOf is a number's value, a clip's duration, or else the size of what was read.
func lengthOf(field tensor.Field, read, scratch *tensor.Array) float32 {
	if field.Kind == tensor.TensorKind && !slices.Contains(field.Shape, tensor.Varies) {
		scratch.Data, _ = npy.Array{Type: npy.TypeOf(read.DType), Data: read.Data}.Append(scratch.Data[:0], tensor.Float32) // any number converts
		return tensor.View[float32](scratch.Data)[0]
	}
	if seconds, told := audio.Duration(read.Data, int64(len(read.Data))); told {
		return float32(seconds)
	}
	if audio.Decode(read.Data, true, scratch) == nil {
		return float32(scratch.Shape[0]) / float32(scratch.Rate)
	}
	return float32(len(read.Data))
}
