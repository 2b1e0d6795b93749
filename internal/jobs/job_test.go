package jobs

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func TestTasksRunByPriorityThenInOrder(t *testing.T) {
	pool := newTestPool(t, 1)
	for _, job := range []*Job[int]{pool.NewJob(), pool.NewIncrementalJob()} {
		var tr trace
		for i, priority := range []int64{0, 5, math.MinInt64, 5, math.MaxInt64, 0, 5} {
			must(t, job.Add(priority, tr.task("abcdefg"[i:i+1])))
		}
		tr.want(t, "")
		must(t, run(job))
		tr.want(t, "ebdgafc")
	}
}

func TestIncrementalJobRunsTasksAsTheyCome(t *testing.T) {
	pool := newTestPool(t, 1)
	var tr trace
	job, first := started(t, pool.NewIncrementalJob()), newGate()
	awaitIdle(pool, 1)
	must(t, job.Add(0, first.task))
	<-first.entered
	younger := started(t, pool.NewJob(), tr.task("y"))
	must(t, job.Add(1, tr.task("b")))
	must(t, job.Add(2, tr.task("a")))
	first.open()
	must(t, errors.Join(job.Wait(), younger.Wait()))
	tr.want(t, "aby")
}

func TestJobsAreServedOldestFirstAndOverlap(t *testing.T) {
	pool := newTestPool(t, 2)
	var tr trace
	slow, brief := newGate(), newGate()
	first := started(t, pool.NewJob(), slow.task, brief.task, tr.task("a"))
	second := started(t, pool.NewJob(), tr.task("b"), tr.task("c"))
	third := pool.NewJob()
	must(t, third.Add(100, tr.task("d")))
	must(t, third.Start())
	brief.open()
	must(t, errors.Join(second.Wait(), third.Wait()))
	tr.want(t, "abcd")
	slow.open()
	must(t, first.Wait())
}

func TestWaitReportsEveryFailure(t *testing.T) {
	job := newTestPool(t, 1).NewJob()
	var tr trace
	must(t, job.Add(1, func(*Worker[int]) error { return io.EOF }))
	must(t, job.Add(2, func(*Worker[int]) error { panic(fs.ErrExist) }))
	must(t, job.Add(3, func(*Worker[int]) error { runtime.Goexit(); return nil }))
	err := run(job, tr.task("a"))
	tr.want(t, "a")
	for _, want := range []error{io.EOF, fs.ErrExist, errGoexit} {
		wantError(t, err, want)
	}
	if panicked, ok := errors.AsType[*PanicError](err); !ok || !strings.Contains(string(panicked.Stack), t.Name()) {
		t.Errorf("no stack that names the task in %v", err)
	}
	if !strings.HasPrefix(err.Error(), "EOF\npanic: file already exists") {
		t.Errorf("errors are not in the order of adding: %v", err)
	}
	if again := job.Wait(); again.Error() != err.Error() {
		t.Errorf("a second Wait returned %v", again)
	}
}

func TestCancelSparesRunningTasksAndOtherJobs(t *testing.T) {
	pool := newTestPool(t, 1)
	var tr trace
	running := newGate()
	finish := func(w *Worker[int]) error { return errors.Join(running.task(w), io.EOF) }
	job := started(t, pool.NewJob(), finish, tr.task("a"), tr.task("b"))
	queued := started(t, pool.NewJob(), tr.task("c"))
	other := started(t, pool.NewJob(), tr.task("d"))
	<-running.entered
	queued.Cancel()
	wantError(t, queued.Wait(), ErrCancelled) // needs no free worker
	job.Cancel()
	go running.open()
	if err := job.Wait(); err == nil || err.Error() != "EOF\n2 of 3 tasks did not run: the job was cancelled" {
		t.Errorf("got %v", err)
	}
	must(t, other.Wait())
	other.Cancel()
	must(t, other.Wait())
	tr.want(t, "d")
}

func TestCancelDropsLaterTasks(t *testing.T) {
	pool := newTestPool(t, 1)
	var tr trace
	early := pool.NewJob()
	early.Cancel()
	wantError(t, run(early, tr.task("a")), ErrCancelled)
	incremental := started(t, pool.NewIncrementalJob())
	incremental.Cancel()
	must(t, incremental.Add(0, tr.task("b")))
	wantError(t, incremental.Wait(), ErrCancelled)
	tr.want(t, "")
}

func TestMisuseIsAnError(t *testing.T) {
	pool := newTestPool(t, 1)
	var tr trace
	dropped := pool.NewJob()
	must(t, dropped.Add(0, tr.task("a")))
	must(t, dropped.Discard())
	running, waited := started(t, pool.NewJob(), nothing), pool.NewIncrementalJob()
	must(t, run(waited))
	_, noWorkers := NewPool[int](0, nil)
	for name, err := range map[string]error{
		"nil task":            pool.NewJob().Add(0, nil),
		"Wait before Start":   pool.NewJob().Wait(),
		"Add after Start":     running.Add(0, tr.task("b")),
		"second Start":        running.Start(),
		"Discard after Start": running.Discard(),
		"Add after Wait":      waited.Add(0, tr.task("c")),
		"Add after Discard":   dropped.Add(0, tr.task("d")),
		"Start after Discard": dropped.Start(),
		"Wait after Discard":  dropped.Wait(),
		"no workers":          noWorkers,
		"negative size":       pool.Resize(-1),
	} {
		if !errors.Is(err, ErrMisuse) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	must(t, running.Wait())
	tr.want(t, "")
}

func TestNestedJobsDoNotDeadlock(t *testing.T) {
	for _, workers := range []int{1, 2, 7} {
		var leaves atomic.Int64
		var tree func(depth int) Task[int]
		tree = func(depth int) Task[int] {
			return func(w *Worker[int]) error {
				if depth == 0 {
					leaves.Add(1)
					return nil
				}
				return run(w.NewJob(), slices.Repeat([]Task[int]{tree(depth - 1)}, 3)...)
			}
		}
		must(t, run(newTestPool(t, workers).NewJob(), tree(5), tree(5)))
		if got := leaves.Load(); got != 2*243 {
			t.Errorf("%d workers ran %d leaves", workers, got)
		}
	}
}

func TestNestedWaitRunsOnlyItsOwnTasks(t *testing.T) {
	var tr trace
	outer := func(w *Worker[int]) error {
		return errors.Join(launch(w.NewJob(), tr.task("c")), run(w.NewJob(), tr.task("a")), tr.task("b")(w))
	}
	must(t, run(newTestPool(t, 1).NewJob(), outer, tr.task("d")))
	tr.want(t, "abcd")
}

func TestNestedJobSpreadsOverIdleWorkers(t *testing.T) {
	must(t, run(newTestPool(t, 4).NewJob(), func(w *Worker[int]) error { return run(w.NewJob(), meeting(4)...) }))
}

func TestTaskWaitingForTopLevelJobHoldsItsWorker(t *testing.T) {
	pool := newTestPool(t, 1)
	var tr trace
	inner, waiting := pool.NewJob(), make(chan error)
	outer := started(t, pool.NewJob(), func(*Worker[int]) error {
		waiting <- launch(inner, tr.task("a"))
		return inner.Wait()
	})
	must(t, <-waiting)
	tr.want(t, "")
	must(t, pool.Resize(2))
	must(t, outer.Wait())
	tr.want(t, "a")
}
