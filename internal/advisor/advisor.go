// Package advisor decides, from a run's measurements, how many workers it should have and how far ahead it should run.
//
// It starts from one worker for each core. It adds workers while they are busy but the cores are not, since
// they are then waiting for storage; it deepens a queue while the trainer and the workers both wait; and it gives
// cores back while the trainer is the slow side. Growth that does not pay is undone and not tried again, and the
// thresholds for growing and for shrinking lie far apart, so a steady run gets no updates.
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
	FixedWorkers, FixedPrefetch  bool
	// WorkerBytes is the least memory that another worker needs.
	WorkerBytes int64
}

// The most that is ever advised.
const (
	MaxPrefetch  = 64
	MaxReadAhead = 128
	maxPerCore   = 32
)

const (
	// worthwhile is the gain in rate that keeps a growth.
	worthwhile = 1.05
	// Below slack, workers are cut to run at about twice that load.
	slack = 0.3
	// coresBusy is the share of the cores' time above which more workers would find no core.
	coresBusy = 0.85
	// A growth that did not pay is tried again once the rate has moved this far, since the work must have changed.
	changedWork = 1.5
)

// knob is one thing that can grow.
type knob int

const (
	workers knob = iota
	prefetch
	readAhead
	streams
	knobs
)

// Advisor remembers what it has tried.
type Advisor struct {
	limits Limits
	start  Advice
	// trial is the growth whose effect the next measurements will show.
	trial *trial
	// refusedAt is the rate at which growing each knob failed to pay, or zero.
	refusedAt [knobs]float64
	// MemoryBound is true if the last review wanted to grow something and found no memory for it.
	MemoryBound bool
}

type trial struct {
	knob   knob
	before Advice
	rate   float64
}

// New returns an advisor for a run that starts with the given settings.
func New(limits Limits, start Advice) *Advisor { return &Advisor{limits: limits, start: start} }

// Review takes the measurements of a stretch that ran with the present settings, and the bytes that the caches hold.
func (a *Advisor) Review(stats meter.Stats, present Advice, cached int64) Advice {
	last := a.trial
	a.trial, a.MemoryBound = nil, false
	starved := stats.TrainerWait() >= meter.Starved
	if last != nil && starved && stats.Rate() < last.rate*worthwhile {
		a.refusedAt[last.knob] = last.rate
		return last.before
	}
	if !starved {
		return a.giveBack(stats, present)
	}
	knob, next := a.grow(stats, present)
	if refused := a.refusedAt[knob]; next == present || refused > 0 && max(stats.Rate()/refused, refused/stats.Rate()) < changedWork {
		return present
	}
	if next.Memory.Caches < cached {
		a.MemoryBound = true
		return present
	}
	if next.Workers.Count > a.limits.Cores || knob != workers { // taking back its own cores needs no proof
		a.trial = &trial{knob, present, stats.Rate()}
	}
	return next
}

func (a *Advisor) giveBack(stats meter.Stats, present Advice) Advice {
	if load := stats.WorkerLoad(); !a.limits.FixedWorkers && load < slack {
		return a.withWorkers(present, max(int(math.Ceil(float64(present.Workers.Count)*load/(2*slack))), 1))
	}
	return present
}

// grow picks what keeps the trainer waiting, and enlarges it.
func (a *Advisor) grow(stats meter.Stats, present Advice) (knob, Advice) {
	count, cpu := present.Workers.Count, stats.CPUSeconds/stats.Seconds/float64(a.limits.Cores)
	switch {
	case count < a.start.Workers.Count:
		return workers, a.withWorkers(present, a.start.Workers.Count)
	case cpu >= coresBusy && stats.WorkerLoad() >= meter.Saturated:
	case stats.WorkerLoad() >= meter.Saturated:
		if !a.limits.FixedWorkers {
			wanted := math.Ceil(float64(count) * min(1.25/cpu, 4))
			return workers, a.withWorkers(present, min(int(wanted), maxPerCore*a.limits.Cores))
		}
	case stats.Workers.WaitingForInput > stats.Workers.WaitingForRoom:
		present.Memory.Caches -= present.Memory.ReadAhead
		present.Memory.ReadAhead, present.Queues.ReadAhead = 2*present.Memory.ReadAhead, min(2*present.Queues.ReadAhead, MaxReadAhead)
		return readAhead, present
	case stats.Device.Busy > stats.Trainer.WaitingForInput/2 && present.Devices.Streams < a.limits.MaxStreams:
		present.Devices.Streams++
		return streams, present
	default:
		return prefetch, a.withPrefetch(present, present.Queues.Prefetch+max(present.Queues.Prefetch/2, 1))
	}
	return workers, present
}

// withWorkers also makes sure that enough samples are under way to occupy them.
func (a *Advisor) withWorkers(advice Advice, count int) Advice {
	scratch := a.start.Memory.Scratch + int64(max(count-a.start.Workers.Count, 0))*a.limits.WorkerBytes
	advice.Workers.Count, advice.Memory.Caches, advice.Memory.Scratch = count, advice.Memory.Caches+advice.Memory.Scratch-scratch, scratch
	if count <= a.start.Workers.Count {
		return advice
	}
	return a.withPrefetch(advice, max(advice.Queues.Prefetch, 2+2*count/a.limits.BatchSize))
}

func (a *Advisor) withPrefetch(advice Advice, depth int) Advice {
	if depth = min(depth, MaxPrefetch); !a.limits.FixedPrefetch && depth > advice.Queues.Prefetch {
		more := a.start.Memory.Batches / int64(a.start.Queues.Prefetch) * int64(depth-advice.Queues.Prefetch)
		advice.Queues.Prefetch, advice.Memory.Batches, advice.Memory.Caches = depth, advice.Memory.Batches+more, advice.Memory.Caches-more
	}
	return advice
}
