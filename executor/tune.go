package executor

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stoker-ml/stoker/internal/advisor"
	"github.com/stoker-ml/stoker/internal/latest"
	"github.com/stoker-ml/stoker/internal/meter"
	"github.com/stoker-ml/stoker/internal/plan"
)

const (
	tick = 250 * time.Millisecond
	// The advisor judges stretches of at least this many batches, since fewer say little about the rate.
	reviewBatches = 10
	// stale is the age past which advice no longer describes the run.
	stale = 2 * time.Second
	// deviceQueueBytes keeps a growing queue well inside the share of a GPU that batches may take.
	deviceQueueBytes = 512 << 20
)

// tuner measures the run, publishes that to watchers, and passes the advisor's updates to the parts that they concern.
type tuner struct {
	*Executor
	advisor *advisor.Advisor
	once    sync.Once
	stop    context.CancelFunc
	running sync.WaitGroup

	workers part[advisor.Workers]
	queues  part[advisor.Queues]
	shares  part[advisor.Memory]
	devices part[advisor.Devices]

	updates     atomic.Int64
	memoryBound atomic.Bool
}

// part is one thing that the advisor sets.
type part[T comparable] struct {
	advice  latest.Cell[T]
	inForce atomic.Pointer[T]
	apply   func(T) error
}

func (p *part[T]) set(value T) (took bool) {
	if took = p.apply(value) == nil; took {
		p.inForce.Store(&value)
	}
	return took
}

func (p *part[T]) get() T { return *p.inForce.Load() }

func (p *part[T]) listen(ctx context.Context, updates *atomic.Int64) {
	for value, at := range p.advice.Watch(ctx) {
		if time.Since(at) < stale && p.set(value) {
			updates.Add(1)
		}
	}
}

func (p *part[T]) advise(value T, at time.Time) {
	if value != p.get() {
		p.advice.Publish(value, at)
	}
}

func newTuner(e *Executor) *tuner {
	t, budget := &tuner{Executor: e}, e.Budget
	limits := advisor.Limits{
		Cores: budget.Cores, BatchSize: e.Plan.Settings.BatchSize, WorkerBytes: plan.WorkerBytes,
		FixedWorkers: e.Plan.Settings.Workers > 0, Deepest: e.deepestPrefetch(),
	}
	start := advisor.Advice{
		Workers: advisor.Workers{Count: budget.Workers},
		Queues:  advisor.Queues{Prefetch: budget.Prefetch, ReadAhead: firstReadAhead},
		Memory:  advisor.Memory{Batches: budget.Batches, ReadAhead: budget.ReadAhead, Scratch: budget.PerWorker * int64(budget.Workers), Caches: budget.Caches},
	}
	t.devices.apply = func(advisor.Devices) error { return nil }
	if device, hasStreams := e.Backend.(plan.Device); hasStreams {
		start.Devices.Streams, limits.MaxStreams = device.Streams()
		t.devices.apply = func(advice advisor.Devices) error { return device.SetStreams(advice.Streams) }
	}
	t.workers.apply = func(advice advisor.Workers) error {
		if err := e.pool.Resize(advice.Count); err != nil {
			return err
		}
		e.meters.staffed.Add(advice.Count - int(e.memory.workers.Swap(int64(advice.Count))))
		return nil
	}
	t.queues.apply = func(advice advisor.Queues) error {
		e.prefetched.count.Store(int64(advice.Prefetch))
		e.fetched.count.Store(int64(advice.ReadAhead))
		return nil
	}
	t.shares.apply = func(advice advisor.Memory) error {
		e.prefetched.bytes.Store(advice.Batches)
		e.fetched.bytes.Store(advice.ReadAhead)
		e.memory.scratch.Store(advice.Scratch)
		e.memory.caches.Store(advice.Caches)
		return nil
	}
	t.workers.set(start.Workers)
	t.queues.set(start.Queues)
	t.shares.set(start.Memory)
	t.devices.inForce.Store(&start.Devices)
	t.advisor = advisor.New(limits, start)
	return t
}

func (e *Executor) deepestPrefetch() int {
	switch {
	case e.Plan.Settings.Prefetch > 0:
		return 0
	case e.rendersHere:
		return advisor.MaxPrefetch
	}
	return int(min(deviceQueueBytes*int64(e.Budget.Prefetch)/e.Budget.Batches, advisor.MaxPrefetch))
}

// start begins with the first epoch, so that measurements leave out the time before it.
func (t *tuner) start() {
	t.once.Do(func() {
		var ctx context.Context
		ctx, t.stop = context.WithCancel(context.Background())
		t.meters.begin()
		for _, listen := range []func(context.Context, *atomic.Int64){t.workers.listen, t.queues.listen, t.shares.listen, t.devices.listen} {
			t.running.Go(func() { listen(ctx, &t.updates) })
		}
		t.running.Go(func() { t.run(ctx) })
	})
}

func (t *tuner) close() {
	if t.once.Do(func() {}); t.stop != nil {
		t.stop()
		t.running.Wait()
	}
}

func (t *tuner) run(ctx context.Context) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var published, reviewed meter.Stats
	for settling := true; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		now, stats := time.Now(), t.Stats()
		if t.Watched != nil && (stats.Batches != published.Batches || stats.Trainer.WaitingForInput != published.Trainer.WaitingForInput) {
			t.Watched.Publish(stats, now)
			published = stats
		}
		// After the start and after a change, batches that were made before it say nothing about it.
		if stretch := stats.Since(reviewed); settling && stretch.Batches >= int64(stats.Settings.Prefetch) {
			reviewed, settling = stats, false
		} else if !settling && stretch.Batches >= int64(max(reviewBatches, 2*stats.Settings.Prefetch)) {
			reviewed, settling = stats, t.review(stretch, now)
		}
	}
}

func (t *tuner) review(stretch meter.Stats, at time.Time) (changed bool) {
	present := advisor.Advice{Workers: t.workers.get(), Queues: t.queues.get(), Memory: t.shares.get(), Devices: t.devices.get()}
	used := advisor.Usage{Caches: t.memory.kept.Load(), Batch: t.memory.largestBatch.Load(), Sample: t.memory.forecast.largest.Swap(0)}
	advice := t.advisor.Review(stretch, present, used)
	t.memoryBound.Store(t.advisor.MemoryBound)
	t.shares.advise(advice.Memory, at)
	t.queues.advise(advice.Queues, at)
	t.workers.advise(advice.Workers, at)
	t.devices.advise(advice.Devices, at)
	return advice != present
}
