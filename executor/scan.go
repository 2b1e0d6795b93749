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

// One job of a scan ends at either of these.
const (
	scanSamples = 512
	scanBytes   = 32 << 20
)

// Scan carries every sample of the dataset up to its decoded pixels. It calls visit for each, in order,
// with nil for a good one. Complete seek indexes go to indexes, which may be nil.
func (e *Executor) Scan(ctx context.Context, indexes *seekindex.Writer, visit func(*fault.SampleError)) error {
	for run, fetched := range readAhead(ctx, e, newGate(&e.fetched), e.scanRuns, func(run []int) []int { return run }) {
		err := fetched.err
		if err == nil {
			err = e.scanRun(ctx, run, indexes, visit)
		}
		if fetched.release(); err != nil {
			return err
		}
	}
	return fault.Interruption(ctx)
}

// scanRuns cuts the dataset into jobs.
func (e *Executor) scanRuns(yield func([]int) bool) {
	for index := 0; index < e.Dataset.Len(); {
		var run []int
		for bytes := int64(0); index < e.Dataset.Len() && len(run) < scanSamples && bytes < scanBytes; index++ {
			run, bytes = append(run, index), bytes+e.Dataset.Cost(index)
		}
		if !yield(run) {
			return
		}
	}
}

func (e *Executor) scanRun(ctx context.Context, run []int, indexes *seekindex.Writer, visit func(*fault.SampleError)) (err error) {
	verdicts, job := make([]error, len(run)), e.pool.NewJob()
	for i, index := range run {
		err = cmp.Or(err, job.Add(e.Dataset.Cost(index), func(worker *jobs.Worker[workspace]) error {
			verdicts[i] = worker.Scratch.examine(ctx, index, indexes)
			return nil
		}))
	}
	if err = cmp.Or(err, job.Start(), await(ctx, job)); err != nil {
		return err
	}
	for _, verdict := range verdicts {
		bad, isBad := errors.AsType[*fault.SampleError](verdict)
		if verdict != nil && !isBad {
			return verdict
		}
		visit(bad)
	}
	return nil
}

func (w *workspace) examine(ctx context.Context, index int, indexes *seekindex.Writer) error {
	defer w.finish()
	if err := w.prepare(ctx, w.sampleOf(0, order.Draw{Index: index}), (*pixel.Buffer).Image); err != nil || indexes == nil {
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
