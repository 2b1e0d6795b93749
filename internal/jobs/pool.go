// Package jobs runs jobs, which are sets of prioritized tasks, on a shared pool of workers.
//
// Nested jobs are served first and then top-level jobs, each from the oldest. Workers move to the next job as soon as
// the last task of one has begun. Taking and finishing a task needs no lock, unless its job is incremental.
package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/panjf2000/ants/v2"
)

// A Pool is a set of workers, each with scratch memory of type S.
type Pool[S any] struct {
	goroutines *ants.Pool
	start      Task[S]

	front   atomic.Pointer[Job[S]] // the first of ready, for workers to read without the lock
	idle    atomic.Int64
	tickets atomic.Uint64

	staffing sync.Mutex // taken before mu
	workers  []*Worker[S]

	mu     sync.Mutex // taken after a job's
	wake   sync.Cond
	ready  []*Job[S] // the jobs that may have tasks to begin, in the order of service
	closed bool      // written under both locks
}

// NewPool starts the workers. Each first calls start, if that is not nil, on its own goroutine.
func NewPool[S any](workers int, start func(*Worker[S]) error) (*Pool[S], error) {
	// No capacity: a retired worker may still be in a task, and must not hold up its successor.
	goroutines, err := ants.NewPool(0)
	if err != nil {
		return nil, err
	}
	if start == nil {
		start = func(*Worker[S]) error { return nil }
	}
	pool := &Pool[S]{goroutines: goroutines, start: start}
	pool.wake.L = &pool.mu
	if err := pool.Resize(workers); err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return pool, nil
}

// NewJob returns a job that collects tasks until Start.
func (p *Pool[S]) NewJob() *Job[S] {
	return newJob(p, &fixedQueue[S]{})
}

// NewIncrementalJob returns a job that also accepts tasks after Start, until Wait.
func (p *Pool[S]) NewIncrementalJob() *Job[S] {
	job := newJob(p, &growingQueue[S]{})
	job.incremental = true
	return job
}

// Idle returns how many workers have nothing to do right now.
func (p *Pool[S]) Idle() int { return int(p.idle.Load()) }

// Resize changes the number of workers. Surplus workers leave after their current task, and Resize does not
// wait for them. It does wait for the start-up hooks of new ones, and keeps the old number if a hook fails.
func (p *Pool[S]) Resize(workers int) error {
	if workers < 1 {
		return fmt.Errorf("%w: a pool needs at least 1 worker, not %d", ErrMisuse, workers)
	}
	p.staffing.Lock()
	defer p.staffing.Unlock()
	if p.closed {
		return ErrClosed
	}
	before := len(p.workers)
	if workers <= before {
		p.retireFrom(workers)
		return nil
	}
	if err := p.hire(workers - before); err != nil {
		p.retireFrom(before)
		return fmt.Errorf("starting a worker: %w", err)
	}
	return nil
}

// Close drops the tasks that have not begun, which their jobs report as ErrClosed, and waits
// for the running ones, so a task must not call it. A second Close returns ErrClosed.
func (p *Pool[S]) Close() error {
	unfinished, err := p.shut()
	if err != nil {
		return err
	}
	for _, job := range unfinished {
		job.stop(ErrClosed)
	}
	return p.goroutines.ReleaseContext(context.Background())
}

// shut refuses further work, retires the workers and returns the jobs that were in line.
func (p *Pool[S]) shut() ([]*Job[S], error) {
	p.staffing.Lock()
	defer p.staffing.Unlock()
	if p.closed {
		return nil, ErrClosed
	}
	p.retireFrom(0)
	p.mu.Lock()
	defer p.mu.Unlock()
	unfinished := p.ready
	p.closed = true
	p.setReady(nil)
	return unfinished, nil
}

// hire adds workers and returns the first error among their start-up hooks.
func (p *Pool[S]) hire(count int) (err error) {
	started := make(chan error, count)
	for range count {
		worker := &Worker[S]{pool: p}
		p.workers = append(p.workers, worker)
		if err := p.goroutines.Submit(func() { worker.launch(started) }); err != nil {
			started <- err
		}
	}
	for range count {
		err = cmp.Or(err, <-started)
	}
	return err
}

func (p *Pool[S]) retireFrom(first int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, worker := range p.workers[first:] {
		worker.retired.Store(true)
	}
	p.workers = slices.Delete(p.workers, first, len(p.workers))
	p.wake.Broadcast()
}

// admit puts a job in line, if it is not there yet, and wakes workers for its tasks.
func (p *Pool[S]) admit(job *Job[S]) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return ErrClosed
	}
	if position, found := slices.BinarySearchFunc(p.ready, job, serviceOrder); !found {
		p.setReady(slices.Insert(p.ready, position, job))
	}
	for range min(job.queue.Len(), p.Idle()) {
		p.wake.Signal()
	}
	return nil
}

// withdraw takes a job out of line, unless it has been given a task since it ran out.
func (p *Pool[S]) withdraw(job *Job[S]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if position, found := slices.BinarySearchFunc(p.ready, job, serviceOrder); found && job.queue.Len() == 0 {
		p.setReady(slices.Delete(p.ready, position, position+1))
	}
}

func (p *Pool[S]) setReady(jobs []*Job[S]) {
	p.ready = jobs
	if len(jobs) == 0 {
		p.front.Store(nil)
	} else {
		p.front.Store(jobs[0])
	}
}

// rest blocks a worker until there is a job or it is retired.
func (p *Pool[S]) rest(worker *Worker[S]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle.Add(1)
	defer p.idle.Add(-1)
	for len(p.ready) == 0 && !worker.retired.Load() {
		p.wake.Wait()
	}
}

func serviceOrder[S any](a, b *Job[S]) int {
	switch {
	case a.parent != nil && b.parent == nil:
		return -1
	case a.parent == nil && b.parent != nil:
		return 1
	}
	return cmp.Compare(a.ticket, b.ticket)
}
