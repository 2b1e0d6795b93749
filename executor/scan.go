package executor

import (
	"cmp"
	"context"
	"errors"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/jobs"
	"github.com/stoker-ml/stoker/internal/order"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/seekindex"
)

// scanChunk is how many samples make one job of a scan.
const scanChunk = 512

// Scan carries every sample of the dataset up to its decoded pixels. It calls visit for each, in order,
// with nil for a good one. Complete seek indexes go to indexes, which may be nil.
func (e *Executor) Scan(ctx context.Context, indexes *seekindex.Writer, visit func(*fault.SampleError)) error {
	verdicts := make([]error, scanChunk)
	for first := 0; first < e.Dataset.Len(); first += scanChunk {
		chunk := verdicts[:min(scanChunk, e.Dataset.Len()-first)]
		job := e.pool.NewJob()
		var err error
		for i := range chunk {
			err = cmp.Or(err, job.Add(e.Dataset.Cost(first+i), func(worker *jobs.Worker[workspace]) error {
				chunk[i] = worker.Scratch.examine(ctx, first+i, indexes)
				return nil
			}))
		}
		if err = cmp.Or(err, job.Start(), await(ctx, job)); err != nil {
			return err
		}
		for _, verdict := range chunk {
			bad, isBad := errors.AsType[*fault.SampleError](verdict)
			if verdict != nil && !isBad {
				return verdict
			}
			visit(bad)
		}
	}
	return nil
}

func (w *workspace) examine(ctx context.Context, index int, indexes *seekindex.Writer) error {
	defer w.finish()
	if err := w.prepare(ctx, 0, order.Draw{Index: index}, (*pixel.Buffer).Image); err != nil || indexes == nil {
		return err
	}
	for o := range w.openFiles {
		if err := o.decoder.Survey(); err != nil {
			return w.blame(o.value.Step.Spec.Name, err)
		}
		if index := o.decoder.Index(); index != nil {
			indexes.Add(seekindex.Hash(w.cells[o.value.Input.ID].array.Data), index)
		}
	}
	return nil
}
