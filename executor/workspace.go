package executor

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"time"

	"github.com/stoker-ml/stoker/internal/codec"
	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/jobs"
	"github.com/stoker-ml/stoker/internal/kernel"
	"github.com/stoker-ml/stoker/internal/meter"
	"github.com/stoker-ml/stoker/internal/order"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/random"
	"github.com/stoker-ml/stoker/internal/scene"
	"github.com/stoker-ml/stoker/internal/spectral"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// workspace is one worker's memory, and the sample that it is carrying through the CPU stage.
// A sample is first described, which settles every size and draw. Then only the windows that
// the descriptions reach are decoded, and the back end renders the outputs from them.
type workspace struct {
	*Executor
	worker  *jobs.Worker[workspace]
	cells   []cell
	scratch kernel.Scratch
	spectra spectral.Scratch
	clock   clock
	// helper decodes parts of another worker's image.
	helper codec.Decoder
	spread func(parts int, run func(int, *codec.Decoder))
	// spreading is the value whose parts others are decoding.
	spreading *plan.Value

	ctx    context.Context
	sample sample
	// occupants are the cells whose arrays lie in the batch.
	occupants []*cell
	// lender is set while the sample's arrays may be mapped.
	lender contract.Lender
	random random.Stream
	scene  scene.Image
	rows   []int
	shape  tensor.Shape
	// firstInput is the size of what this sample's first step took, unless the plan has images.
	firstInput int
	hasImages  bool
	// held is this sample's claim on the memory for large samples.
	held     int64
	outgrown bool
}

// sample is one appearance of one sample of a dataset.
type sample struct {
	dataset contract.Dataset
	index   int
	// random is the root of its steps' streams.
	random random.Stream
}

func (e *Executor) sampleOf(epoch int, draw order.Draw) sample {
	return sample{e.Dataset, draw.Index, e.draws.Fork(epoch, draw.Index, draw.Repeat)}
}

func (s *sample) key() string { return s.dataset.Key(s.index) }

// cell is the current sample's version of one value of the plan.
type cell struct {
	described bool
	array     tensor.Array
	// An image is recipe applied to origin. Masks with a row for each box are recipe applied to array.
	recipe primitive.Recipe
	origin *origin
	// own is the origin that this cell starts, if any.
	own *origin
	// spectrum has passes while array is yet to be made from it.
	spectrum spectral.Recipe
	// loan is set while array is a mapped file, and spare is then the cell's own.
	loan  io.Closer
	spare tensor.Array
	// ownsMemory is set once array has been seen to need more room than its place in a batch.
	ownsMemory bool
	// flat is a recipe's result, for the few that are carried out before the batch.
	flat tensor.Array
}

func (w *workspace) attach(e *Executor, worker *jobs.Worker[workspace], thread int) {
	w.Executor, w.worker = e, worker
	w.clock = clock{meters: e.meters, trace: e.Trace, thread: thread, laps: make([]time.Duration, len(e.meters.names))}
	w.dropBuffers()
}

func (w *workspace) dropBuffers() {
	*w = workspace{Executor: w.Executor, worker: w.worker, clock: w.clock, cells: make([]cell, len(w.Plan.Values))}
	w.spread, w.scratch.Lap, w.spectra.Lap = w.spreadOverPool, w.lapPass, w.lapPass
	w.hasImages = slices.ContainsFunc(w.Plan.Values, (*plan.Value).Rendered)
}

// lap charges the time since the last lap to the step that makes a value.
func (w *workspace) lap(value *plan.Value) {
	if w.clock.detailed {
		w.lapPass(w.meters.charged[value.Step])
	}
}

// lapPass is lap for a pass's Step. Work that belongs to no step is the copy into the batch.
func (w *workspace) lapPass(step int) { w.clock.lap(max(step, meter.Transfer)) }

// prepare describes and decodes a sample, into memory that canvas provides. The caller must then call finish.
func (w *workspace) prepare(ctx context.Context, sample sample, canvas canvasFunc) error {
	w.ctx, w.sample, w.firstInput, w.held = ctx, sample, 0, 0
	for i := range w.cells {
		w.cells[i].described = false
	}
	for _, value := range w.wanted {
		if err := w.describe(value); err != nil {
			return err
		}
	}
	for _, output := range w.Plan.Outputs {
		if output.Owner != nil && output.Owner.Rendered() {
			if err := w.checkFit(output.Parts[0], output.Owner); err != nil {
				return w.blame(w.Plan.SourceName, err)
			}
		}
	}
	return w.decode(w.wanted, canvas)
}

// finish lets go of the sample, and of buffers that grew past this worker's share for it.
func (w *workspace) finish() {
	held := w.held
	w.correctForecast()
	w.returnLoans()
	w.vacate()
	if w.outgrown {
		w.clock.lap(meter.Transfer)
		w.dropBuffers()
		runtime.GC() // otherwise the next large sample would pile its buffers on these
		w.clock.lap(meter.Memory)
	}
	if held > 0 {
		w.memory.dismiss(held)
	}
}

// blame completes a bad sample's error with its key and step.
func (w *workspace) blame(step string, err error) error {
	if err == nil {
		return nil
	}
	if bad, isBad := errors.AsType[*fault.SampleError](err); isBad {
		named := *bad
		named.Key, named.Step = w.sample.key(), step
		return &named
	}
	return err
}
