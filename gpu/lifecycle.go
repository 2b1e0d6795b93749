//go:build linux && !nogpu

package gpu

import (
	"cmp"
	"errors"
	"time"

	"github.com/stoker-ml/stoker/internal/meter"
	"github.com/stoker-ml/stoker/internal/plan"
)

const (
	// streamWorkers lets one batch be copied while a second is rendered and a third waits for the trainer.
	streamWorkers = 3
	// maxStreamWorkers is the most that the advisor may ask for.
	maxStreamWorkers = 6

	// readingLife is about as often as NVML renews its figures.
	readingLife = time.Second
)

func (b *backend) Streams() (count, most int) {
	return int(b.streams.Load()), maxStreamWorkers
}

func (b *backend) SetStreams(count int) error {
	b.staffing.Lock()
	defer b.staffing.Unlock()
	if b.recoveries.Load() > 0 {
		count = min(count, int(b.streams.Load()))
	}
	if b.streams.Store(int64(min(max(count, 1), maxStreamWorkers))); b.drained {
		return nil
	}
	return b.staff(int(b.streams.Load()))
}

// staff starts or stops stream workers until count of them run. It needs b.staffing.
func (b *backend) staff(count int) error {
	for ; b.running > count; b.running-- {
		b.workers[b.running-1].stop()
	}
	for ; b.running < count; b.running++ {
		if err := b.workers[b.running].start(b); err != nil {
			b.fail(err)
			return b.failed()
		}
	}
	return nil
}

func (b *backend) Drain() error {
	b.staffing.Lock()
	defer b.staffing.Unlock()
	b.drain()
	return b.failed()
}

// drain needs b.staffing.
func (b *backend) drain() {
	b.drained = true
	for i := range b.running {
		b.workers[i].enter(meter.Draining)
	}
	b.inFlight.Wait()
	_ = b.staff(0) // only starting can fail
	b.fail(b.context.DoAside(func() (err error) {
		for _, a := range b.assemblies.clear() {
			err = cmp.Or(err, a.staging.pinned.Free())
		}
		return err
	}))
	b.fail(b.outputs.drain())
	if err := b.failure.Load(); err != nil && errors.Is(*err, plan.ErrNoRoom) {
		b.failure.CompareAndSwap(err, nil) // that was for a batch which is no longer wanted
	}
}

func (b *backend) Resume() error {
	b.staffing.Lock()
	defer b.staffing.Unlock()
	if errors.Is(b.failed(), plan.ErrNoRoom) {
		b.drain()
	}
	if err := b.failed(); err != nil || !b.drained {
		return err
	}
	b.outputs.resume()
	b.drained = false
	return b.staff(int(b.streams.Load()))
}

func (b *backend) Economize(prefetch int) {
	b.staffing.Lock()
	defer b.staffing.Unlock()
	b.recoveries.Add(1)
	b.streams.Store(min(b.streams.Load(), int64(prefetch)))
	b.outputs.economize()
	for i := range b.workers {
		b.workers[i].enter(meter.Recovering)
	}
}

func (b *backend) Stats() *meter.GPU {
	stats := b.identity
	stats.MemoryHeld, stats.Recoveries, stats.PinnedCPUs = b.outputs.held.Load(), b.recoveries.Load(), b.cpus.Count()
	for i := range b.streams.Load() {
		state := b.workers[i].state()
		if err := b.failed(); errors.Is(err, plan.ErrNoRoom) {
			state = meter.Recovering
		} else if err != nil {
			state = meter.Failed // they share a context, and so its fate
		}
		stats.Streams = append(stats.Streams, state)
	}
	if b.monitor != nil {
		latest := b.reading.Load()
		if latest == nil || time.Since(latest.at) > readingLife {
			latest = &reading{b.monitor.Read(), time.Now()}
			b.reading.Store(latest)
		}
		stats.NVML = new(latest.NVML)
	}
	return &stats
}

type reading struct {
	meter.NVML
	at time.Time
}
