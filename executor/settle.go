package executor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/jobs"
	"github.com/stoker-ml/stoker/internal/order"
	"github.com/stoker-ml/stoker/internal/plan"
)

// Batch is one step's result on this rank.
type Batch struct {
	Step order.Step
	// Delivery is nil if the step has no batch for this rank.
	Delivery plan.Delivery
	Indices  []int64
	Valid    []bool
	// Texts has the rows of each text output.
	Texts   [][]string
	Skipped []*fault.SampleError

	weight, bytes int64
	validRows     int
}

// skipBudget is the most samples that this rank may skip in an epoch. Unless the pipeline says
// otherwise it is half the rank's share, but no more than a large share needs to prove itself bad,
// and no less than chance may deal to a tiny one.
func (e *Executor) skipBudget() int {
	share := e.Schedule.EpochSize / e.Schedule.WorldSize
	automatic := max(min(share/2, max(1000, share/10)), min(10, e.Schedule.EpochSize/2))
	return cmp.Or(e.Plan.Settings.MaxSkips, automatic)
}

// settle waits for a draft, deals with its bad samples and finishes it. Earlier is the epoch's number of skips so far.
func (d *draft) settle(earlier int) (*Batch, error) {
	batch := &Batch{Step: d.step, weight: d.weight}
	if d.assembly == nil {
		return batch, nil
	}
	err := await(d.ctx, d.job)
	if err == nil && d.endsEarly(batch) {
		d.assembly.Discard()
		return batch, nil
	}
	// A bad sample that a worker had found is the true reason, even if the job was then cancelled.
	var verdict error
	batch.Skipped, verdict = d.judge(earlier)
	if err = cmp.Or(verdict, err); err == nil && !slices.ContainsFunc(d.slots, isGood) {
		err = d.findStandIn()
	}
	if errors.Is(err, ErrEnd) { // a stream's last samples are all bad
		d.assembly.Discard()
		return batch, nil
	}
	if err != nil {
		d.assembly.Discard()
		return batch, err
	}
	return batch, d.deliver(batch, d.chooseRows(batch))
}

// ErrEnd is what a dataset of unknown length gives for a sample past its last.
var ErrEnd = errors.New("the stream has ended")

func isPastEnd(s slot) bool { return errors.Is(s.err, ErrEnd) }

// endsEarly makes a step that ran into the end of a stream its epoch's last, and reports whether no batch is left of it.
func (d *draft) endsEarly(batch *Batch) bool {
	samples := slices.IndexFunc(d.slots, isPastEnd)
	if samples < 0 {
		return false
	}
	empty := samples == 0 || d.Schedule.LastBatch == order.Drop
	if batch.Step.Next = d.step.Next.NextEpoch(); empty {
		batch.Step.Next = d.step.At.NextEpoch()
	}
	return empty
}

// judge lists the samples to skip, or says why the run must end.
func (d *draft) judge(earlier int) (skipped []*fault.SampleError, err error) {
	for i, slot := range d.slots {
		if slot.err == nil || isPastEnd(slot) {
			continue
		}
		if odd, isOdd := errors.AsType[*misfit](slot.err); isOdd {
			return skipped, odd.explain(i)
		}
		switch bad, isBad := errors.AsType[*fault.SampleError](slot.err); {
		case fault.ReasonOf(slot.err) == fault.Interrupted:
			err = slot.err // unless a later slot has the true reason
		case !isBad:
			return skipped, slot.err
		case i >= d.step.Samples: // padding, which is judged where it comes in earnest
		case d.Plan.Settings.OnError == "fail":
			return nil, &fault.Error{Reason: fault.BadSample, Err: fmt.Errorf("%w; on_error: skip goes past bad samples, and stoker scan lists them all", bad)}
		case earlier+len(skipped) >= d.skipBudget():
			return skipped, fault.Errorf(fault.TooManyBadSamples,
				"more than %d samples of epoch %d are bad, the last being %w; stoker scan lists them all, and max_skips allows more", d.skipBudget(), d.step.At.Epoch, bad)
		default:
			skipped = append(skipped, bad)
		}
	}
	return skipped, err
}

// findStandIn fills the first slot of a wholly bad batch with the next good sample in the epoch's order.
func (d *draft) findStandIn() error {
	d.job = d.pool.NewJob()
	first := d.Schedule.PositionOf(d.step, 0)
	// Other ranks' bad samples lie in the way too.
	tries := min(d.Schedule.EpochSize, (d.skipBudget()+1)*d.Schedule.WorldSize)
	search := func(worker *jobs.Worker[workspace]) error {
		for i := 1; i <= tries && d.ctx.Err() == nil; i++ {
			d.make(&worker.Scratch, 0, d.sampleInOrder((first+i)%d.Schedule.EpochSize))
			if err := d.slots[0].err; !errors.As(err, new(*fault.SampleError)) {
				d.step.Samples = 0
				return err
			}
		}
		return cmp.Or(d.ctx.Err(), fault.Errorf(fault.TooManyBadSamples, "%d samples in a row are bad, the last being %w", tries, d.slots[0].err))
	}
	if err := cmp.Or(d.job.Add(0, search), d.job.Start()); err != nil {
		return err
	}
	return await(d.ctx, d.job)
}

// chooseRows leaves out the bad slots, or under drop and pad repeats a good one in their place.
func (d *draft) chooseRows(batch *Batch) []int {
	keepsFull := d.Schedule.LastBatch == order.Drop || d.Schedule.LastBatch == order.Pad
	standIn := slices.IndexFunc(d.slots, isGood)
	rows := make([]int, 0, len(d.slots))
	batch.Indices, batch.Valid = make([]int64, 0, len(d.slots)), make([]bool, 0, len(d.slots))
	for i, slot := range d.slots {
		source := i
		if slot.err != nil {
			if source = standIn; !keepsFull {
				continue
			}
		}
		rows = append(rows, source)
		batch.Indices = append(batch.Indices, int64(d.slots[source].index))
		batch.Valid = append(batch.Valid, slot.err == nil && i < d.step.Samples)
		if batch.Valid[len(rows)-1] {
			batch.validRows++
		}
	}
	return rows
}
