package executor

import (
	"context"
	"errors"

	"github.com/zeebo/xxh3"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/order"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// Process makes one batch of a whole dataset, outside any stream. Each sample's draws are keyed by its input's bytes.
func (e *Executor) Process(ctx context.Context, dataset contract.Dataset, inputs [][]byte) (*Batch, []tensor.Tensor, error) {
	d := &draft{Executor: e, Dataset: dataset, ctx: ctx, step: order.Step{Slots: len(inputs), Samples: len(inputs)}, oneByOne: "pass one input to each call"}
	d.sampleAt = func(slot int) sample {
		return sample{dataset: dataset, index: slot, random: e.draws.Fork(int(xxh3.Hash(inputs[slot])))}
	}
	if err := d.start(); err != nil {
		return nil, nil, err
	}
	batch, err := d.settle(0)
	if bad, isBad := errors.AsType[*fault.SampleError](err); isBad {
		err = &fault.Error{Reason: fault.BadSample, Err: bad} // without the advice on datasets
	}
	if err != nil {
		return nil, nil, err
	}
	outputs, err := batch.Delivery.Wait()
	if err != nil {
		batch.discard()
	}
	return batch, outputs, err
}
