package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// A Task is one unit of work. It has the worker to itself until it returns.
type Task[S any] func(worker *Worker[S]) error

type jobState string

const (
	collecting jobState = "has not been started"
	growing    jobState = "is running" // and still accepts tasks
	sealed     jobState = "has been started and takes no more tasks"
	discarded  jobState = "was discarded"
)

type failure struct {
	ordinal int
	err     error
}

// A Job is a set of tasks that is started, waited for and cancelled as one.
// Its methods may be called from any goroutine, except Wait on a nested job.
type Job[S any] struct {
	pool        *Pool[S]
	parent      *Worker[S] // whose task made this job; nil at the top level
	incremental bool
	queue       taskQueue[S]
	ticket      uint64 // its place in the order of starting

	// pending counts the unfinished tasks, plus one until the job is sealed.
	pending atomic.Int64
	done    chan struct{}

	mu       sync.Mutex
	state    jobState
	added    int
	failures []failure
	stopped  error // why tasks no longer begin
	dropped  int   // how many never began
}

func newJob[S any](pool *Pool[S], queue taskQueue[S]) *Job[S] {
	job := &Job[S]{pool: pool, queue: queue, state: collecting, done: make(chan struct{})}
	job.pending.Store(1)
	return job
}

// Add gives the job a task. Tasks begin in order of priority, the highest first, and ties in the order added.
func (j *Job[S]) Add(priority int64, task Task[S]) error {
	if task == nil {
		return fmt.Errorf("%w: Add of a nil task", ErrMisuse)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.state != collecting && j.state != growing {
		return j.misuse("Add")
	}
	j.pending.Add(1)
	j.queue.Push(entry[S]{task: task, priority: priority, ordinal: j.added})
	j.added++
	if j.state == growing {
		return j.offer()
	}
	return nil
}

// Start lets the workers begin. If the pool is closed, both Start and Wait return ErrClosed.
func (j *Job[S]) Start() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.state != collecting {
		return j.misuse("Start")
	}
	j.state = growing
	j.ticket = j.pool.tickets.Add(1)
	j.queue.Prepare()
	if !j.incremental {
		j.seal()
	}
	return j.offer()
}

// Wait returns when every task of a started job has ended or been dropped. It joins the tasks' errors
// in the order of adding, followed by ErrCancelled or ErrClosed if some tasks never ran.
//
// Inside a task, wait only for jobs made by [Worker.NewJob]. Waiting for any other job
// leaves the worker blocked, and that job stalls if every worker does so.
func (j *Job[S]) Wait() error {
	if err := j.beginWait(); err != nil {
		return err
	}
	if j.parent != nil {
		for j.runNext(j.parent) {
		}
	}
	<-j.done
	return j.outcome()
}

// Cancel drops the tasks that have not begun, and any that are added later. It does not block.
func (j *Job[S]) Cancel() { j.stop(ErrCancelled) }

// Discard drops a job that was never started.
func (j *Job[S]) Discard() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.state != collecting {
		return j.misuse("Discard")
	}
	j.state = discarded
	return nil
}

func (j *Job[S]) beginWait() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch j.state {
	case collecting, discarded:
		return j.misuse("Wait")
	case growing:
		j.seal()
	case sealed:
	}
	return nil
}

func (j *Job[S]) outcome() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	slices.SortFunc(j.failures, func(a, b failure) int { return cmp.Compare(a.ordinal, b.ordinal) })
	var errs []error
	for _, failure := range j.failures {
		errs = append(errs, failure.err)
	}
	if j.dropped > 0 {
		errs = append(errs, fmt.Errorf("%d of %d tasks did not run: %w", j.dropped, j.added, j.stopped))
	}
	return errors.Join(errs...)
}

// runNext runs the job's most urgent task, or reports that none is left.
func (j *Job[S]) runNext(worker *Worker[S]) bool {
	next, ok := j.queue.Pop()
	if !ok {
		j.pool.withdraw(j)
		return false
	}
	guard(next.task, worker, func(err error) {
		if err != nil {
			j.mu.Lock()
			j.failures = append(j.failures, failure{next.ordinal, err})
			j.mu.Unlock()
		}
		j.settle(1)
	})
	return true
}

func (j *Job[S]) stop(reason error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.stopped = cmp.Or(j.stopped, reason)
	if j.state == growing || j.state == sealed {
		j.dropQueued()
	}
}

func (j *Job[S]) settle(count int) {
	if count > 0 && j.pending.Add(-int64(count)) == 0 {
		close(j.done)
	}
}

// The methods below need j.mu.

// offer hands the queued tasks to the pool, or drops them if they can no longer run.
func (j *Job[S]) offer() error {
	if j.stopped == nil {
		j.stopped = j.pool.admit(j)
	}
	if j.stopped != nil {
		j.dropQueued()
	}
	if errors.Is(j.stopped, ErrClosed) {
		return ErrClosed
	}
	return nil
}

func (j *Job[S]) dropQueued() {
	count := j.queue.Drain()
	j.dropped += count
	j.settle(count)
}

func (j *Job[S]) seal() {
	j.state = sealed
	j.settle(1)
}

func (j *Job[S]) misuse(call string) error {
	return fmt.Errorf("%w: %s on a job that %s", ErrMisuse, call, j.state)
}
