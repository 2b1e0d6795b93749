package executor

import (
	"cmp"
	"context"
	"iter"

	"github.com/stoker-ml/stoker/internal/advisor"
	"github.com/stoker-ml/stoker/internal/contract"
)

const (
	// firstReadAhead bounds the fetches under way when samples are too small for memory to do so.
	firstReadAhead = 32
	// unknownCost stands in for the size of a sample that has not been read yet.
	unknownCost = 256 << 10
)

// fetch is the samples of one job, on their way into memory. Its receiver calls release, also after an error.
type fetch struct {
	done    chan struct{}
	err     error
	release func()
}

// readAhead yields each job once its samples have been fetched, and meanwhile fetches those of the next.
// It may end early if ctx does.
func readAhead[Job any](ctx context.Context, e *Executor, room *gate, jobs iter.Seq[Job], indicesOf func(Job) []int) iter.Seq2[Job, *fetch] {
	fetcher, fetches := e.Dataset.(contract.Fetcher)
	if !fetches {
		return func(yield func(Job, *fetch) bool) {
			nothing := &fetch{release: func() {}}
			jobs(func(job Job) bool { return yield(job, nothing) })
		}
	}
	type queued struct {
		job Job
		*fetch
	}
	return func(yield func(Job, *fetch) bool) {
		ctx, cancel := context.WithCancel(ctx)
		queue := make(chan queued, advisor.MaxReadAhead)
		go func() {
			defer close(queue)
			for job := range jobs {
				indices := indicesOf(job)
				weight := e.fetchWeight(indices)
				e.meters.awaitingFetchRoom.Add(1)
				err := room.enter(ctx, weight)
				if e.meters.awaitingFetchRoom.Add(-1); err != nil {
					return
				}
				queue <- queued{job, e.startFetch(ctx, fetcher, indices, func() { room.leave(weight) })}
			}
		}()
		for next := range queue {
			e.meters.awaitingFetch.Add(1)
			<-next.done
			if e.meters.awaitingFetch.Add(-1); !yield(next.job, next.fetch) {
				break
			}
		}
		cancel()
		for unused := range queue {
			<-unused.done
			unused.release()
		}
	}
}

// fetchWeight is a fetch's claim on the memory for reading ahead. One that needs more than all of it runs alone.
func (e *Executor) fetchWeight(indices []int) (bytes int64) {
	for _, index := range indices {
		bytes += cmp.Or(e.Dataset.Cost(index), unknownCost)
	}
	return bytes
}

func (e *Executor) startFetch(ctx context.Context, fetcher contract.Fetcher, indices []int, makeRoom func()) *fetch {
	f := &fetch{done: make(chan struct{}), release: makeRoom}
	go func() {
		defer close(f.done)
		e.meters.fetching.Add(1)
		defer e.meters.fetching.Add(-1)
		var release func()
		if release, f.err = fetcher.Fetch(ctx, indices); f.err == nil {
			f.release = func() {
				release()
				makeRoom()
			}
		}
	}()
	return f
}
