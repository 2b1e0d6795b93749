package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/stoker-ml/stoker/internal/audio"
	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/npy"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// measurers is how many samples are read at once, which hides a network file system's delay.
const measurers = 16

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
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64 // they advance together, since a compressed shard can only be read from its start
	for range measurers {
		group.Go(func() error {
			var read, decoded tensor.Array
			for i := int(taken.Add(1) - 1); i < len(lengths); i = int(taken.Add(1) - 1) {
				if err := fault.Interruption(ctx); err != nil {
					return err
				}
				if isQuick {
					if length, known := measurer.Length(i, field.ID); known {
						lengths[i] = float32(length)
						continue
					}
				}
				announce()
				if err := fetchAndRead(ctx, dataset, i, field.ID, &read); err == nil {
					lengths[i] = lengthOf(field.Field, &read, &decoded)
				} else if !errors.As(err, new(*fault.SampleError)) {
					return err
				}
			}
			return nil
		})
	}
	return lengths, group.Wait()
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
