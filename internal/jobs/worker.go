package jobs

import (
	"runtime"
	"sync/atomic"
)

// A Worker runs one task at a time, on a goroutine of its own.
type Worker[S any] struct {
	// Scratch is kept from one task to the next.
	Scratch S

	pool    *Pool[S]
	retired atomic.Bool
}

// NewJob returns a nested job, which goes ahead of all top-level jobs. Only the calling task may wait for it.
// That Wait runs the job's remaining tasks, and no others, on this worker, so it needs no second worker.
// Those tasks see this worker's Scratch: they must leave alone what the waiting task keeps there.
func (w *Worker[S]) NewJob() *Job[S] {
	job := w.pool.NewJob()
	job.parent = w
	return job
}

// launch runs the start-up hook, reports its outcome, and serves if it succeeded.
func (w *Worker[S]) launch(started chan<- error) {
	ready := false
	guard(w.pool.start, w, func(err error) {
		ready = err == nil
		started <- err
	})
	if ready {
		w.serve()
	}
}

func (w *Worker[S]) serve() {
	defer func() {
		if !w.retired.Load() {
			// A task called runtime.Goexit. Submit fails only once the pool is closed.
			_ = w.pool.goroutines.Submit(w.serve)
		}
	}()
	for !w.retired.Load() {
		job := w.pool.front.Load()
		if job == nil {
			w.pool.rest(w)
		} else if job.runNext(w) && job.pending.Load() == 0 {
			// With every processor busy, the job's waiter would stay in the run queue for a whole time slice.
			runtime.Gosched()
		}
	}
}
