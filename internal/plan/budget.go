package plan

import (
	"cmp"

	"github.com/dustin/go-humanize"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// Budget shares out the cores and the memory limit. Sizes are in bytes.
type Budget struct {
	Cores, Workers, Prefetch int
	Limit                    int64
	// Cramped is true if the limit holds the workers or the prefetch depth below what they would be.
	Cramped bool
	// Batches is for those between the workers and the trainer.
	Batches int64
	// PerWorker is the scratch memory that each worker may keep. Samples that need more share LargeSamples.
	PerWorker, LargeSamples int64
	// Caches is for seek indexes and cache steps.
	Caches int64
	// ReadAhead is for samples that have been fetched and not yet decoded.
	ReadAhead int64
}

// SetAsideReadAhead takes memory from the caches, for a dataset that is fetched ahead of the workers.
func (b *Budget) SetAsideReadAhead() {
	b.ReadAhead = min(b.Caches/2, max(minReadAhead, int64(b.Workers)*readAheadPerWorker))
	b.Caches -= b.ReadAhead
}

// Host is what this process may use of its machine.
type Host struct {
	Cores  int
	Memory int64
}

const (
	// defaultShare is the part of a process's memory that is Stoker's when the pipeline sets no limit.
	defaultShare = 4
	// minScratch is enough for one worker to decode an ordinary photograph's crop.
	minScratch = 4 << 20
	// WorkerBytes is the least that a worker needs: its own scratch, and its part of that for large samples.
	WorkerBytes = 2 * minScratch
	// maxScratch keeps a worker from holding on to the buffers of a rare giant.
	maxScratch = 256 << 20
	// A worker gets through readAheadPerWorker in about the time that an object store takes to answer.
	minReadAhead       = 64 << 20
	readAheadPerWorker = 32 << 20
	mebibyte           = 1 << 20
)

// Budget sizes the buffers for a host, given the memory that the dataset's index takes.
// What the pipeline leaves automatic shrinks to fit; what it sets must fit as it is.
func (p *Plan) Budget(host Host, index int64) (Budget, error) {
	settings := &p.Settings
	limit := cmp.Or(int64(settings.MemoryLimit), host.Memory/defaultShare)
	batch := int64(max(p.SampleBytes(), 0)) * int64(settings.BatchSize)
	scratch := func(workers int) int64 { return int64(workers) * WorkerBytes }

	workers, prefetch := max(settings.Workers, 1), max(settings.Prefetch, 1)
	need := index + int64(prefetch)*batch + scratch(workers)
	if need > limit {
		return Budget{}, fault.Errorf(fault.OutOfMemory,
			"this pipeline needs %d MiB (%d prefetched of %s a batch, %s for workers, %s for the list of samples), but memory_limit is %s; raise it, or lower batch_size",
			(need+mebibyte-1)/mebibyte, prefetch, bytes(batch), bytes(scratch(workers)), bytes(index), bytes(limit))
	}
	spare, cramped := limit-need, false
	if settings.Workers == 0 {
		workers += int(min(int64(host.Cores-1), spare/scratch(1)))
		spare, cramped = spare-scratch(workers-1), workers < host.Cores
	}
	if settings.Prefetch == 0 {
		// One batch being finished, one being begun, one waiting; and more where many workers get through a batch at once.
		wanted := 3 + workers/4 + workers/settings.BatchSize
		prefetch += int(min(int64(wanted-1), spare/max(batch, 1)))
		spare, cramped = spare-int64(prefetch-1)*batch, cramped || prefetch < wanted
	}
	budget := Budget{Cores: host.Cores, Workers: workers, Prefetch: prefetch, Limit: limit, Cramped: cramped, Batches: int64(prefetch) * max(batch, 1)}
	if p.SampleBytes() == tensor.Varies {
		budget.Batches += spare / 2
		spare -= spare / 2
	}
	budget.PerWorker = min(minScratch+spare/8/int64(workers), maxScratch)
	budget.LargeSamples = scratch(workers)/2 + spare/8
	budget.Caches = spare - spare/4
	return budget, nil
}

func bytes(n int64) string { return humanize.IBytes(uint64(n)) }
