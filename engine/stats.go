package engine

import (
	"context"
	"io"
	"iter"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/meter"
)

type (
	// Stats is a loader's measurements, from its first epoch or its last Set. The difference of two is
	// later.Since(earlier). The methods Rate, TrainerWait, WorkerLoad, CoreLoad, Share and Verdict interpret either.
	Stats = meter.Stats
	// Stage is the time that one part of the way from storage to the trainer was busy or waiting.
	Stage = meter.Stage
	// Verdict names the Bottleneck, with an Explanation, the rate to expect IfFixed, and Advice.
	Verdict = meter.Verdict
)

// Stats reads the measurements. After Close they stay as they were then.
func (l *Loader) Stats() Stats {
	l.mutex.Lock()
	executor := l.executor
	l.mutex.Unlock()
	return executor.Stats()
}

// Watch yields the measurements a few times a second while they change, until ctx ends or the loader closes.
// A slow watcher costs the pipeline nothing, and gets the newest when it returns.
func (l *Loader) Watch(ctx context.Context) iter.Seq[Stats] {
	return func(yield func(Stats) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(l.lifetime, cancel)()
		setup, _ := l.current()
		for stats := range setup.watched.Watch(ctx) {
			if !yield(meter.Clone(stats)) {
				return
			}
		}
	}
}

// Trace makes a loader record its first million spans of work, for WriteTrace.
func Trace() Option {
	return func(s *setup) error {
		s.trace = new(meter.Trace)
		return nil
	}
}

// WriteTrace writes what the option Trace has recorded, as JSON that Perfetto opens. It also works after Close.
func (l *Loader) WriteTrace(out io.Writer) error {
	setup, _ := l.current()
	if setup.trace == nil {
		return fault.Errorf(InvalidPipeline, "the loader was opened without engine.Trace")
	}
	if err := setup.trace.Write(out); err != nil {
		return &Error{Reason: WriteFailed, Err: err}
	}
	return nil
}
