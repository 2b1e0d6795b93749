// Package executor runs a plan: it carries samples through the CPU stage on a job pool, keeps a bounded
// queue of batches ahead of the trainer, and holds the CPU back end. Programs use it through package engine.
package executor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/jobs"
	"github.com/stoker-ml/stoker/internal/kernel"
	"github.com/stoker-ml/stoker/internal/latest"
	"github.com/stoker-ml/stoker/internal/meter"
	"github.com/stoker-ml/stoker/internal/order"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/random"
	"github.com/stoker-ml/stoker/internal/seekindex"
)

// Config is everything that a run is made of. The executor closes none of it.
type Config struct {
	Plan     *plan.Plan
	Dataset  contract.Dataset
	Sampler  *order.Sampler
	Schedule order.Schedule
	Backend  plan.Backend
	Budget   plan.Budget
	// MachineMemory is what no batch can exceed, though it may exceed the budget.
	MachineMemory int64
	// Stored is the seek indexes that a scan left, or nil.
	Stored *seekindex.Stored
	// Watched receives the measurements a few times a second, and Trace each span of work. Either may be nil.
	Watched *latest.Cell[meter.Stats]
	Trace   *meter.Trace
}

// Executor owns the workers and what they learn about the data.
type Executor struct {
	Config
	pool   *jobs.Pool[workspace]
	draws  random.Stream
	memory *memory
	meters *meters
	tuner  *tuner
	// prefetched limits the batches between the workers and the trainer, and fetched those that are read ahead.
	prefetched, fetched limit
	// wanted is the values that outputs are made of.
	wanted []*plan.Value
	// spareArrays holds the memory of columns between batches.
	spareArrays sync.Pool
	// seeks and images are indexed by value: a table for each field of bytes, and one for each cache step.
	seeks  []*seekindex.Table
	images [][]atomic.Pointer[pixel.Image]
	// rendersHere is true if the workers, not a device, carry out the passes.
	rendersHere bool
	// sampleNanos is the time that a sample took lately.
	sampleNanos atomic.Int64
}

// New starts the workers.
func New(config Config) (*Executor, error) {
	values := config.Plan.Values
	e := &Executor{
		Config: config, draws: random.New(config.Plan.Settings.Seed, random.Augmenting), memory: newMemory(config.Budget), meters: newMeters(config.Plan),
		seeks: make([]*seekindex.Table, len(values)), images: make([][]atomic.Pointer[pixel.Image], len(values)),
	}
	e.wanted = slices.Clone(config.Plan.Texts)
	for _, output := range config.Plan.Outputs {
		e.wanted = append(e.wanted, output.Parts...)
	}
	var err error
	e.pool, err = jobs.NewPool(config.Budget.Workers, func(worker *jobs.Worker[workspace]) error {
		if device, onGPU := config.Backend.(plan.Device); onGPU {
			device.Settle()
		}
		worker.Scratch.attach(e, worker, int(e.meters.threads.Add(1)))
		return nil
	})
	if err != nil {
		return nil, err
	}
	if cpu, isCPU := config.Backend.(*cpuBackend); isCPU {
		cpu.inParallel, e.rendersHere = e.inParallel, true
	}
	e.tuner = newTuner(e)
	e.makeCaches()
	return e, nil
}

func (e *Executor) makeCaches() {
	for _, step := range e.Plan.Steps {
		for _, value := range step.Writes {
			switch value.Role {
			case plan.Decoded:
				if e.Plan.Settings.SeekIndex && e.seeks[value.Input.ID] == nil {
					e.seeks[value.Input.ID] = seekindex.NewTable(e.Dataset.Len(), e.Stored, e.memory.keep)
				}
			case plan.Cached:
				if e.memory.keep(8 * int64(e.Dataset.Len())) {
					e.images[value.ID] = make([]atomic.Pointer[pixel.Image], e.Dataset.Len())
				}
			}
		}
	}
}

// Close stops the workers and empties the caches. Every Stream must have been stopped.
func (e *Executor) Close() error {
	e.tuner.close()
	err := e.pool.Close()
	if errors.Is(err, jobs.ErrClosed) {
		return nil
	}
	e.meters.end()
	e.seeks, e.images = nil, nil // any batch that is kept, and the loader, would keep them alive
	e.memory.kept.Store(0)
	return err
}

// await waits for a job, and cancels it if ctx ends first.
func await(ctx context.Context, job *jobs.Job[workspace]) error {
	defer context.AfterFunc(ctx, job.Cancel)()
	err := job.Wait()
	if errors.Is(err, jobs.ErrCancelled) && !errors.As(err, new(*jobs.PanicError)) {
		return &fault.Error{Reason: fault.Interrupted, Err: context.Cause(ctx)}
	}
	return err
}

// inParallel runs the parts of one piece of work on the pool, and waits for them.
func (e *Executor) inParallel(parts int, run func(scratch *kernel.Scratch, part int)) (err error) {
	job, taken := e.pool.NewJob(), new(atomic.Int64)
	task := func(worker *jobs.Worker[workspace]) error {
		w := &worker.Scratch
		w.clock.begin()
		run(&w.scratch, int(taken.Add(1)-1))
		w.clock.lap(meter.Transfer)
		w.clock.end()
		return nil
	}
	for range parts {
		err = cmp.Or(err, job.Add(0, task))
	}
	return cmp.Or(err, job.Start(), job.Wait())
}
