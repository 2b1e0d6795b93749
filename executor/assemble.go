package executor

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/jobs"
	"github.com/stoker-ml/stoker/internal/order"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// taskTime is how long a task should take. Cheaper samples are grouped, so that scheduling stays a small part of their cost.
const taskTime = 200 * time.Microsecond

// draft is a batch that workers are filling.
type draft struct {
	*Executor
	ctx      context.Context
	step     order.Step
	assembly plan.Assembly
	canvas   canvasFunc
	job      *jobs.Job[workspace]
	slots    []slot
	// columns holds each output that is copied rather than rendered.
	columns [][]byte
	// sizes holds each rendered output's size, which the first sample to get there decides.
	sizes []atomic.Uint64
	// weight is this batch's claim on the memory for batches.
	weight int64
}

type slot struct {
	index int
	err   error
}

// startDraft hands one step's samples to the workers.
func (e *Executor) startDraft(ctx context.Context, step order.Step) (*draft, error) {
	d := &draft{Executor: e, ctx: ctx, step: step}
	if step.Slots == 0 {
		return d, nil
	}
	var err error
	if d.assembly, err = e.Backend.Assemble(step.Slots); err != nil {
		return nil, err
	}
	outputs := e.Plan.Outputs
	d.canvas, d.slots = d.assembly.Canvas, make([]slot, step.Slots)
	d.columns, d.sizes = make([][]byte, len(outputs)), make([]atomic.Uint64, len(outputs))
	for i, output := range outputs {
		if output.Store == nil {
			d.columns[i] = make([]byte, step.Slots*output.Shape.Elements()*output.DType.Size())
		}
	}
	// All tasks share one function, since a closure for each would be an allocation for each sample.
	runs, taken := d.cutIntoRuns(), new(atomic.Int64)
	task := func(worker *jobs.Worker[workspace]) error {
		d.fill(&worker.Scratch, runs[taken.Add(1)-1])
		return nil
	}
	d.job = e.pool.NewJob()
	for range runs {
		err = cmp.Or(err, d.job.Add(0, task))
	}
	if err = cmp.Or(err, d.job.Start()); err != nil {
		d.assembly.Discard()
	}
	return d, err
}

func (d *draft) drawOf(slot int) order.Draw {
	return d.Sampler.At(d.step.At.Epoch, d.Schedule.PositionOf(d.step, slot))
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
			runs[i].cost = d.Dataset.Cost(d.drawOf(i).Index)
		}
	}
	slices.SortStableFunc(runs, func(a, b run) int { return cmp.Compare(b.cost, a.cost) })
	return runs
}

func (d *draft) fill(w *workspace, r run) {
	start := time.Now()
	for slot := r.first; slot < r.end; slot++ {
		d.make(w, slot, d.drawOf(slot))
	}
	if r.first == 0 {
		d.sampleNanos.Store(max(int64(time.Since(start))/int64(r.end), 1))
	}
}

func (d *draft) make(w *workspace, slot int, draw order.Draw) {
	defer w.finish()
	err := w.prepare(d.ctx, d.step.At.Epoch, draw, d.canvas)
	for i := 0; i < len(d.Plan.Outputs) && err == nil; i++ {
		output := d.Plan.Outputs[i]
		if c := &w.cells[output.ID]; output.Store == nil {
			copy(d.columns[i][slot*len(c.data):], c.data)
		} else if err = d.agreeOnSize(i, c.recipe.Size()); err == nil {
			d.assembly.Render(&w.scratch, slot, i, c.origin.pixels, c.origin.rebase(&c.recipe))
		}
	}
	d.slots[slot].index, d.slots[slot].err = draw.Index, err
}

// misfit is a sample whose size is not its batch's.
type misfit struct {
	output int
	size   image.Point
}

func (*misfit) Error() string { return "the size differs" }

func (d *draft) agreeOnSize(output int, size image.Point) error {
	agreed, packed := &d.sizes[output], uint64(size.X)<<32|uint64(size.Y)
	if agreed.Load() == packed || agreed.CompareAndSwap(0, packed) || agreed.Load() == packed {
		return nil
	}
	return &misfit{output, size}
}

func (d *draft) sizeOf(output int) image.Point {
	packed := d.sizes[output].Load()
	return image.Pt(int(packed>>32), int(uint32(packed)))
}

func (d *draft) misfitError(slot int, odd *misfit) error {
	fitting := "another sample"
	if other := slices.IndexFunc(d.slots, isGood); other >= 0 {
		fitting = fmt.Sprintf("%q", d.Dataset.Key(d.slots[other].index))
	}
	return fault.Errorf(fault.InvalidPipeline,
		"the samples of a batch must have one size, but %s is %s in %q and %s in %s; end with resize (size: [height, width]), center_crop or random_resized_crop, or set batch_size: 1",
		d.Plan.Outputs[odd.output].Name, dimensions(odd.size), d.Dataset.Key(d.slots[slot].index), dimensions(d.sizeOf(odd.output)), fitting)
}

func isGood(s slot) bool { return s.err == nil }

// deliver turns the given slots into the rows of a batch.
func (d *draft) deliver(rows []int) (plan.Delivery, int64, error) {
	outputs, bytes := make([]tensor.Tensor, len(d.Plan.Outputs)), 0
	for i, output := range d.Plan.Outputs {
		shape := append(tensor.Shape{len(rows)}, output.Shape...)
		if output.Store != nil {
			size, height := d.sizeOf(i), 1
			if output.Store.Layout == primitive.CHW {
				height = 2
			}
			shape[height], shape[height+1] = size.Y, size.X
		}
		outputs[i] = tensor.Tensor{DType: output.DType, Shape: shape}
		if output.Store == nil {
			outputs[i].Data = arrange(d.columns[i], len(d.slots), rows)
		}
		bytes += shape.Elements() * output.DType.Size()
	}
	delivery, err := d.assembly.Finish(rows, outputs)
	return delivery, int64(bytes), err
}

// arrange moves slots to their rows in place, which plan.Assembly's rule for rows makes safe.
func arrange(data []byte, slots int, rows []int) []byte {
	size := len(data) / slots
	for row, slot := range rows {
		if row != slot {
			copy(data[row*size:][:size], data[slot*size:])
		}
	}
	return data[:len(rows)*size]
}
