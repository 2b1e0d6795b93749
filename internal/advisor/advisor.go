// Package advisor decides, from a run's measurements, how many workers it should have and how far ahead it should run.
//
// It starts from one worker for each core. It adds workers while they are busy but the cores are not, since
// they are then waiting for storage; it deepens a queue while the trainer and the workers both wait; and it gives
// cores back while the trainer is the slow side. Growth that does not pay is undone and not tried again, and
// neither is a cut that made the trainer wait, so a steady run gets no updates.
package advisor

import (
	"math"

	"github.com/stoker-ml/stoker/internal/meter"
)

// Advice is one update for each part of the executor.
type Advice struct {
	Workers Workers
	Queues  Queues
	Memory  Memory
	Devices Devices
}

type (
	// Workers is for the job pool.
	Workers struct{ Count int }
	// Queues is how many batches may be prepared ahead, and how many more may be read ahead.
	Queues struct{ Prefetch, ReadAhead int }
	// Memory divides the limit, in bytes. Scratch is for all workers together.
	Memory struct{ Batches, ReadAhead, Scratch, Caches int64 }
	// Devices is the number of stream workers in use.
	Devices struct{ Streams int }
)

// Limits is what the advisor may not exceed or touch.
type Limits struct {
	Cores, BatchSize, MaxStreams int
	FixedWorkers                 bool
	// Deepest is the most that prefetch may grow to. Zero leaves it as it is.
	Deepest int
	// WorkerBytes is the least memory that another worker needs.
	WorkerBytes int64
}

// Usage is the bytes that the caches hold, those of the largest batch so far, and those of the stretch's largest sample.
type Usage struct{ Caches, Batch, Sample int64 }

// The most that is ever advised.
const (
	MaxPrefetch  = 64
	MaxReadAhead = 128
	maxPerCore   = 32
)

const (
	// worthwhile is the gain in rate that keeps a growth.
	worthwhile = 1.03
	// Below slack, workers are cut to run at about twice that load.
	slack = 0.3
	// Workers must be idle for patience reviews in a row, since one hiccup is no reason to act.
	patience = 2
	// Above fullLoad a deeper queue would gain nothing.
	fullLoad = 0.95
	// A growth that did not pay is tried again once the rate has moved this far, since the work must have changed.
	changedWork = 1.5
)

// knob is one thing that can grow. They are tried in this order.
type knob int

const (
	workers knob = iota
	readAhead
	streams
	prefetch
	knobs
)

// Advisor remembers what it has tried.
type Advisor struct {
	limits Limits
	start  Advice
	used   Usage
	// trial is the growth whose effect the next measurements will show.
	trial *trial
	// refusedAt is the rate at which growing each knob failed to pay, or zero.
	refusedAt [knobs]float64
	// beforeCut is the number of workers before cores were given back, or zero. Fewest is what no cut goes below.
	beforeCut, fewest int
	// These count the reviews in a row with workers to spare, and with idle workers though the trainer waited.
	slackReviews, idleReviews int
	// MemoryBound is true if the last review wanted to grow something and found no memory for it.
	MemoryBound bool
}

type trial struct {
	knob   knob
	before Advice
	rate   float64
}

// New returns an advisor for a run that starts with the given settings.
func New(limits Limits, start Advice) *Advisor {
	return &Advisor{limits: limits, start: start, fewest: 1}
}

// Review takes the measurements of a stretch that ran with the present settings.
func (a *Advisor) Review(stats meter.Stats, present Advice, used Usage) Advice {
	last := a.trial
	a.used = Usage{min(used.Caches, present.Memory.Caches), used.Batch, used.Sample}
	a.trial, a.MemoryBound = nil, false
	if stats.TrainerWait() < meter.Starved {
		a.idleReviews = 0
		return a.giveBack(stats, present)
	}
	a.slackReviews, a.idleReviews = 0, a.idleReviews+1
	if stats.WorkerLoad() >= fullLoad || stats.CoreLoad() >= fullLoad {
		a.idleReviews = 0
	}
	if last != nil && stats.Rate() < last.rate*worthwhile {
		a.refusedAt[last.knob] = last.rate
		return last.before
	}
	if a.beforeCut > 0 {
		next := a.withAffordableWorkers(present, present.Workers.Count, a.beforeCut)
		a.fewest, a.beforeCut = min(2*present.Workers.Count, a.beforeCut), 0
		return next
	}
	for knob := range knobs {
		next, refused := a.grow(knob, stats, present), a.refusedAt[knob]
		switch {
		case next == present, refused > 0 && max(stats.Rate()/refused, refused/stats.Rate()) < changedWork:
		case !a.affords(next):
			a.MemoryBound = true
		default:
			a.trial = &trial{knob, present, stats.Rate()}
			return next
		}
	}
	return present
}

func (a *Advisor) giveBack(stats meter.Stats, present Advice) Advice {
	count, load := present.Workers.Count, stats.WorkerLoad()
	if a.slackReviews++; load >= slack {
		a.slackReviews = 0
	}
	enough := max(int(math.Ceil(float64(count)*load/(2*slack))), a.fewest)
	if a.limits.FixedWorkers || a.slackReviews < patience || enough >= count {
		return present
	}
	a.beforeCut, a.slackReviews = max(a.beforeCut, count), 0
	return a.withWorkers(present, enough)
}

// grow enlarges one thing, if that is what could be keeping the trainer waiting.
func (a *Advisor) grow(which knob, stats meter.Stats, advice Advice) Advice {
	idle := a.idleReviews >= patience
	forInput := stats.Workers.WaitingForInput > stats.Workers.WaitingForRoom
	switch {
	case which == workers && !a.limits.FixedWorkers && blocked(stats):
		count := advice.Workers.Count
		wanted := min(int(math.Ceil(float64(count)*min(1.25/stats.CoreLoad(), 4))), maxPerCore*a.limits.Cores)
		return a.withAffordableWorkers(advice, count+1, wanted)
	case which == readAhead && idle && forInput:
		advice.Memory.Caches -= advice.Memory.ReadAhead
		advice.Memory.ReadAhead, advice.Queues.ReadAhead = 2*advice.Memory.ReadAhead, min(2*advice.Queues.ReadAhead, MaxReadAhead)
	case which == streams && idle && stats.Device.Busy > stats.Trainer.WaitingForInput/2:
		advice.Devices.Streams = min(advice.Devices.Streams+1, a.limits.MaxStreams)
	case which == prefetch && idle && !forInput:
		return a.withPrefetch(advice, advice.Queues.Prefetch+max(advice.Queues.Prefetch/2, 1))
	}
	return advice
}

// blocked is true if busy workers leave cores idle because they wait, rather than because other processes have the cores.
func blocked(stats meter.Stats) bool {
	waiting := 0.0
	for i, step := range stats.Steps {
		if step.MayWait {
			waiting += stats.Share(i)
		}
	}
	return stats.WorkerLoad() >= meter.Saturated && stats.CoreLoad() < meter.CoresFull && waiting > (1-stats.CoreLoad())/2
}

// affords is true if advice takes no memory that the caches have used.
func (a *Advisor) affords(advice Advice) bool { return advice.Memory.Caches >= a.used.Caches }

// withAffordableWorkers lowers the count until there is memory for it, but not below least.
func (a *Advisor) withAffordableWorkers(advice Advice, least, count int) Advice {
	for count > least && !a.affords(a.withWorkers(advice, count)) {
		count--
	}
	return a.withWorkers(advice, count)
}

// withWorkers also makes sure that enough samples are under way to occupy them.
func (a *Advisor) withWorkers(advice Advice, count int) Advice {
	scratch := a.start.Memory.Scratch + int64(max(count-a.start.Workers.Count, 0))*max(a.limits.WorkerBytes, a.used.Sample)
	advice.Workers.Count, advice.Memory.Caches, advice.Memory.Scratch = count, advice.Memory.Caches+advice.Memory.Scratch-scratch, scratch
	if count <= a.start.Workers.Count {
		return advice
	}
	return a.withPrefetch(advice, max(advice.Queues.Prefetch, 2+2*count/a.limits.BatchSize))
}

func (a *Advisor) withPrefetch(advice Advice, depth int) Advice {
	if depth = min(depth, a.limits.Deepest); depth > advice.Queues.Prefetch {
		more := max(int64(depth)*a.used.Batch-advice.Memory.Batches, 0) // batches of varying size start with room to spare
		advice.Queues.Prefetch, advice.Memory.Batches, advice.Memory.Caches = depth, advice.Memory.Batches+more, advice.Memory.Caches-more
	}
	return advice
}
