package jobs

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

func TestEachWorkerHasItsOwnScratch(t *testing.T) {
	var hooks atomic.Int64
	counts := make([]int, 3)
	pool, err := NewPool(len(counts), func(w *Worker[*int]) error {
		w.Scratch = &counts[hooks.Add(1)-1]
		return nil
	})
	must(t, err)
	count := func(w *Worker[*int]) error { *w.Scratch++; return nil }
	must(t, run(pool.NewJob(), slices.Repeat([]Task[*int]{count}, 10000)...))
	must(t, pool.Close())
	if total := counts[0] + counts[1] + counts[2]; total != 10000 || hooks.Load() != 3 {
		t.Errorf("%d hooks and %d tasks ran", hooks.Load(), total)
	}
}

func TestFailedHook(t *testing.T) {
	_, err := NewPool(2, func(*Worker[int]) error { panic(io.EOF) })
	wantError(t, err, io.EOF)

	var hooks atomic.Int64
	pool, err := NewPool(2, func(*Worker[int]) error {
		if hooks.Add(1) == 4 {
			return io.EOF
		}
		return nil
	})
	must(t, err)
	wantError(t, pool.Resize(5), io.EOF)
	must(t, run(pool.NewJob(), meeting(2)...))
	awaitIdle(pool, 2)
	must(t, pool.Close())
}

func TestResizeWhileRunning(t *testing.T) {
	pool := newTestPool(t, 1)
	crowd := started(t, pool.NewJob(), meeting(5)...)
	must(t, pool.Resize(5))
	must(t, crowd.Wait())
	awaitIdle(pool, 5)

	must(t, run(pool.NewJob(), func(*Worker[int]) error { return pool.Resize(1) }))
	var used sync.Map
	note := func(w *Worker[int]) error { used.Store(w, true); runtime.Gosched(); return nil }
	must(t, run(pool.NewJob(), slices.Repeat([]Task[int]{note}, 200)...))
	workers := 0
	for range used.Range {
		workers++
	}
	if workers != 1 {
		t.Errorf("%d workers ran tasks after shrinking to 1", workers)
	}
}

func TestIdleLeavesOutBusyWorkers(t *testing.T) {
	pool, busy := newTestPool(t, 3), newGate()
	awaitIdle(pool, 3)
	job := started(t, pool.NewJob(), busy.task)
	<-busy.entered
	if got := pool.Idle(); got != 2 {
		t.Errorf("%d workers are idle, want 2", got)
	}
	busy.open()
	must(t, job.Wait())
}

func TestCloseWithWorkOutstanding(t *testing.T) {
	pool := newTestPool(t, 1)
	var tr trace
	running := newGate()
	nest := func(w *Worker[int]) error {
		return errors.Join(run(w.NewJob(), running.task, tr.task("x")), tr.task("a")(w))
	}
	current := started(t, pool.NewJob(), nest)
	queued := started(t, pool.NewJob(), tr.task("x"))
	incremental := started(t, pool.NewIncrementalJob())
	<-running.entered

	closed := make(chan error)
	go func() { closed <- pool.Close() }()
	wantError(t, queued.Wait(), ErrClosed)
	running.open()
	must(t, <-closed)
	tr.want(t, "a")

	wantError(t, current.Wait(), ErrClosed)
	wantError(t, incremental.Add(0, tr.task("x")), ErrClosed)
	wantError(t, incremental.Wait(), ErrClosed)
	late := pool.NewJob()
	wantError(t, launch(late, tr.task("x")), ErrClosed)
	wantError(t, late.Wait(), ErrClosed)
	wantError(t, pool.Resize(2), ErrClosed)
	wantError(t, pool.Close(), ErrClosed)
	tr.want(t, "a")
}

// Whatever races with a job, each of its tasks either runs once or is counted as dropped.
func TestNoTaskIsLost(t *testing.T) {
	for seed := range uint64(100) {
		pool := newTestPool(t, 3)
		var clients sync.WaitGroup
		for client := range uint64(4) {
			random := rand.New(rand.NewPCG(seed, client))
			clients.Go(func() {
				for range 10 {
					runDisturbedJob(t, pool, random)
				}
				if client == seed%8 {
					wantError(t, pool.Close(), nil)
				}
			})
		}
		clients.Wait()
	}
}

func runDisturbedJob(t *testing.T, pool *Pool[int], random *rand.Rand) {
	var ran atomic.Int64
	task := func(*Worker[int]) error { ran.Add(1); return nil }
	job, total := pool.NewJob(), random.IntN(40)
	before := total
	if random.IntN(2) == 0 {
		job, before = pool.NewIncrementalJob(), total/2
	}
	var disturbance sync.WaitGroup
	defer disturbance.Wait()
	switch size := 1 + random.IntN(5); random.IntN(3) {
	case 0:
		disturbance.Go(job.Cancel)
	case 1:
		disturbance.Go(func() { _ = pool.Resize(size) })
	}
	// These calls fail only on a closed pool, and then Wait accounts for the tasks.
	_ = launch(job, slices.Repeat([]Task[int]{task}, before)...)
	for range total - before {
		_ = job.Add(random.Int64N(3), task)
	}
	var dropped int
	if err := job.Wait(); err != nil {
		if _, scanErr := fmt.Sscanf(err.Error(), "%d of", &dropped); scanErr != nil {
			t.Errorf("unexpected error %v", err)
		}
	}
	if int(ran.Load())+dropped != total {
		t.Errorf("of %d tasks, %d ran and %d were dropped", total, ran.Load(), dropped)
	}
}

func BenchmarkEmptyTasks(b *testing.B) {
	for _, size := range []int{64, 1024} {
		b.Run(fmt.Sprintf("job=%d", size), func(b *testing.B) {
			pool := newTestPool(b, runtime.GOMAXPROCS(0))
			tasks := slices.Repeat([]Task[int]{nothing}, size)
			previous := started(b, pool.NewJob())
			b.ReportAllocs()
			for b.Loop() {
				next := pool.NewJob()
				if err := errors.Join(launch(next, tasks...), previous.Wait()); err != nil {
					b.Fatal(err)
				}
				previous = next
			}
			must(b, previous.Wait())
			b.ReportMetric(float64(b.N*size)/b.Elapsed().Seconds(), "tasks/s")
		})
	}
}
