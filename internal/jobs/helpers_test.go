package jobs

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	// Importing ants starts the goroutines of its default pool.
	goleak.VerifyTestMain(m, goleak.IgnoreCurrent())
}

func newTestPool(t testing.TB, workers int) *Pool[int] {
	t.Helper()
	pool, err := NewPool[int](workers, nil)
	must(t, err)
	t.Cleanup(func() {
		if err := pool.Close(); err != nil && !errors.Is(err, ErrClosed) {
			t.Error(err)
		}
	})
	return pool
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got error %v, want %v", got, want)
	}
}

// launch adds tasks of equal priority to a job and starts it.
func launch[S any](job *Job[S], tasks ...Task[S]) error {
	for _, task := range tasks {
		if err := job.Add(0, task); err != nil {
			return err
		}
	}
	return job.Start()
}

func run[S any](job *Job[S], tasks ...Task[S]) error {
	if err := launch(job, tasks...); err != nil {
		return err
	}
	return job.Wait()
}

func started(t testing.TB, job *Job[int], tasks ...Task[int]) *Job[int] {
	t.Helper()
	must(t, launch(job, tasks...))
	return job
}

func nothing(*Worker[int]) error { return nil }

// meeting returns tasks that end only if all of them run at once.
func meeting(count int) []Task[int] {
	var arrivals sync.WaitGroup
	arrivals.Add(count)
	return slices.Repeat([]Task[int]{func(*Worker[int]) error {
		arrivals.Done()
		arrivals.Wait()
		return nil
	}}, count)
}

func awaitIdle(pool *Pool[int], count int) {
	for pool.Idle() != count {
		runtime.Gosched()
	}
}

// A gate is a task that holds its worker until it is opened.
type gate struct{ entered, opened chan struct{} }

func newGate() gate  { return gate{make(chan struct{}), make(chan struct{})} }
func (g gate) open() { close(g.opened) }

func (g gate) task(*Worker[int]) error {
	close(g.entered)
	<-g.opened
	return nil
}

// A trace records the order in which tasks ran.
type trace struct {
	mu    sync.Mutex
	names string
}

func (tr *trace) task(name string) Task[int] {
	return func(*Worker[int]) error {
		tr.mu.Lock()
		defer tr.mu.Unlock()
		tr.names += name
		return nil
	}
}

func (tr *trace) want(t testing.TB, names string) {
	t.Helper()
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if tr.names != names {
		t.Errorf("tasks ran as %q, want %q", tr.names, names)
	}
}
