package executor

import (
	"cmp"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stoker-ml/stoker/internal/codec"
	"github.com/stoker-ml/stoker/internal/jobs"
	"github.com/stoker-ml/stoker/internal/meter"
	"github.com/stoker-ml/stoker/internal/plan"
)

func TestTheTrainersBusyTimeNeverFalls(t *testing.T) {
	m := newMeters(new(plan.Plan))
	m.begin()
	m.awaitingBatch.Add(1)
	for range 1000 {
		before := m.total.Trainer.Busy
		if m.update(); m.total.Trainer.Busy < before {
			t.Fatalf("it fell from %g to %g", before, m.total.Trainer.Busy)
		}
	}
}

func TestHelpingWithAnImageCountsAsWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := &Executor{Config: Config{Plan: new(plan.Plan)}}
		e.meters = newMeters(e.Plan)
		pool, err := jobs.NewPool(2, func(worker *jobs.Worker[workspace]) error {
			worker.Scratch.attach(e, worker, 1)
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		var both sync.WaitGroup
		both.Add(2)
		job := pool.NewJob()
		err = cmp.Or(job.Add(0, func(worker *jobs.Worker[workspace]) error {
			w := &worker.Scratch
			w.spreading = new(plan.Value)
			w.clock.begin()
			w.spreadOverPool(2, func(int, *codec.Decoder) {
				both.Done()
				both.Wait()
				time.Sleep(time.Second)
			})
			w.clock.lap(meter.Transfer)
			w.clock.end()
			return nil
		}), job.Start(), job.Wait(), pool.Close())
		if e.meters.update(); err != nil || e.meters.total.Workers.Busy != 2 {
			t.Errorf("two workers were busy for %g s in one: %v", e.meters.total.Workers.Busy, err)
		}
	})
}
