package executor

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/jobs"
	"github.com/stoker-ml/stoker/internal/meter"
	"github.com/stoker-ml/stoker/internal/order"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// taskTime is how long a task should take. Cheaper samples are grouped, so that scheduling stays a small part of their cost.
const taskTime = 200 * time.Microsecond

// draft is a batch that workers are filling.
type draft struct {
	*Executor
	ctx  context.Context
	step order.Step
	// Dataset and sampleAt say what goes in each slot.
	Dataset  contract.Dataset
	sampleAt func(slot int) sample
	// oneByOne advises how to get batches of one sample.
	oneByOne string
	assembly plan.Assembly
	canvas   canvasFunc
	job      *jobs.Job[workspace]
	slots    []slot
	columns  []column
	// texts has a string for each slot of each text output.
	texts [][]string
	// weight is this batch's claim on the memory for batches.
	weight int64
	// refusal is set once the batch is known to be impossible, which spares its other samples.
	refusal atomic.Pointer[error]
}

type slot struct {
	index int
	err   error
}

// startDraft hands one step's samples to the workers.
func (e *Executor) startDraft(ctx context.Context, step order.Step) (*draft, error) {
	d := &draft{Executor: e, Dataset: e.Dataset, ctx: ctx, step: step, oneByOne: "set batch_size: 1"}
	if step.Slots == 0 {
		return d, nil
	}
	d.sampleAt = func(slot int) sample { return d.sampleInOrder(e.Schedule.PositionOf(step, slot)) }
	return d, d.start()
}

func (d *draft) sampleInOrder(position int) sample {
	return d.sampleOf(d.step.At.Epoch, d.Sampler.At(d.step.At.Epoch, position))
}

func (d *draft) start() (err error) {
	if d.assembly, err = d.Backend.Assemble(d.step.Slots); err != nil {
		return err
	}
	d.canvas, d.slots = d.assembly.Canvas, make([]slot, d.step.Slots)
	d.columns = make([]column, len(d.Plan.Outputs))
	for i := range d.columns {
		d.columns[i].open(d, i)
	}
	for range d.Plan.Texts {
		d.texts = append(d.texts, make([]string, d.step.Slots))
	}
	// All tasks share one function, since a closure for each would be an allocation for each sample.
	runs, taken := d.cutIntoRuns(), new(atomic.Int64)
	task := func(worker *jobs.Worker[workspace]) error {
		d.fill(&worker.Scratch, runs[taken.Add(1)-1])
		return nil
	}
	d.job = d.pool.NewJob()
	for range runs {
		err = cmp.Or(err, d.job.Add(0, task))
	}
	if err = cmp.Or(err, d.job.Start()); err != nil {
		d.assembly.Discard()
	}
	return err
}

// run is the slots that one task makes.
type run struct {
	first, end int
	cost       int64
}

// cutIntoRuns lists the batch's tasks, the costliest first.
func (d *draft) cutIntoRuns() []run {
	length := 1
	if nanos := d.sampleNanos.Load(); nanos > 0 {
		length = max(int(int64(taskTime)/nanos), 1)
	}
	runs := make([]run, (len(d.slots)+length-1)/length)
	for i := range runs {
		runs[i] = run{first: i * length, end: min((i+1)*length, len(d.slots))}
		if length == 1 {
			runs[i].cost = d.Dataset.Cost(d.sampleAt(i).index)
		}
	}
	slices.SortStableFunc(runs, func(a, b run) int { return cmp.Compare(b.cost, a.cost) })
	return runs
}

func (d *draft) fill(w *workspace, r run) {
	w.clock.begin()
	for slot := r.first; slot < r.end; slot++ {
		d.make(w, slot, d.sampleAt(slot))
		w.clock.lap(meter.Transfer)
		w.clock.detailed = false
	}
	if elapsed := w.clock.end(); r.first == 0 {
		d.sampleNanos.Store(max(int64(elapsed)/int64(r.end), 1))
	}
}

func (d *draft) make(w *workspace, slot int, sample sample) {
	if refusal := d.refusal.Load(); refusal != nil {
		d.slots[slot].err = *refusal
		return
	}
	d.slots[slot].index, d.slots[slot].err = sample.index, w.onLoan(sample, func() error { return d.carry(w, slot, sample) })
}

// carry takes a sample from its source into its slot.
func (d *draft) carry(w *workspace, slot int, sample sample) error {
	for i := range d.columns {
		d.columns[i].offer(w, slot)
	}
	err := w.prepare(d.ctx, sample, d.canvas)
	if err == nil {
		err = d.checkSize(w)
	}
	for i := 0; i < len(d.columns) && err == nil; i++ {
		err = d.columns[i].put(w, slot)
	}
	for i := 0; i < len(d.texts) && err == nil; i++ {
		d.texts[i][slot] = string(w.cells[d.Plan.Texts[i].ID].array.Data)
	}
	return err
}

// checkSize refuses a sample that would make its batch larger than the machine, since Go cannot survive a failed allocation.
// Every row is at least as large as this one.
func (d *draft) checkSize(w *workspace) error {
	bytes := 0
	for i := range d.columns {
		if output := d.columns[i].Output; output.Measured == nil && output.Shape.Elements() == tensor.Varies {
			for _, part := range output.Parts {
				bytes += w.shapeOf(part).Elements() * output.DType.Size() * len(d.slots)
			}
		}
	}
	if int64(bytes) <= d.MachineMemory {
		return nil
	}
	err := fault.Errorf(fault.OutOfMemory, "a batch of %d samples the size of %q takes %s, and this machine has %s; make the batch or the samples smaller",
		len(d.slots), w.sample.key(), humanize.IBytes(uint64(bytes)), humanize.IBytes(uint64(d.MachineMemory)))
	d.refusal.Store(&err)
	return err
}

func isGood(s slot) bool { return s.err == nil }

// deliver turns the given slots into the rows of a batch.
func (d *draft) deliver(batch *Batch, rows []int) (err error) {
	outputs := make([]tensor.Tensor, len(d.columns))
	for i := range d.columns {
		if outputs[i], err = d.columns[i].close(rows); err != nil {
			d.assembly.Discard()
			return err
		}
		batch.bytes += int64(outputs[i].Shape.Elements() * outputs[i].DType.Size())
	}
	for _, texts := range d.texts {
		for row, slot := range rows {
			texts[row] = texts[slot]
		}
		batch.Texts = append(batch.Texts, texts[:len(rows)])
	}
	batch.Delivery, err = d.assembly.Finish(rows, outputs, d.drawMixes(batch.Valid, outputs))
	return err
}
