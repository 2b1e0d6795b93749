package engine

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/stoker-ml/stoker/executor"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/order"
)

// Position is a place in a run: the Epoch from 0, the Offset in samples that all ranks have received
// of it, and the Step, which counts batches across epochs.
type Position = order.Position

// Loader is an open pipeline. One goroutine at a time may run an epoch; the other methods may be called from any.
type Loader struct {
	fingerprints fingerprints
	lifetime     context.Context
	end          context.CancelFunc

	// receiving is held, before mutex, from asking for a batch until position has moved past it.
	receiving sync.Mutex

	mutex sync.Mutex
	// These four change only between epochs.
	setup    *setup
	config   *executor.Config
	executor *executor.Executor
	changes  map[string]string

	stream *executor.Stream
	// latest is stream, or else the one that was stopped last, which may know of a failure.
	latest *executor.Stream
	// paused is true while a drain has stopped the stream, which is to go on from position.
	paused   bool
	position Position
	// begun is true once Epoch has been called for the epoch that position is in.
	begun   bool
	running bool
	// skipped counts over all epochs, and lately over the epoch of the last batch received.
	skipped, lately int
	// failure ends every later epoch too, until Restore.
	failure error
	closed  bool
}

// Epoch yields the batches of the next epoch. Leaving the loop early ends that epoch.
// An error is the last thing yielded, and leaves State at the last batch received.
func (l *Loader) Epoch(ctx context.Context) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		epoch, err := l.beginEpoch()
		if err != nil {
			yield(nil, err)
			return
		}
		defer l.endEpoch(epoch)
		for more := true; more; {
			var batch *Batch
			if batch, more, err = l.next(ctx, epoch); err != nil {
				yield(nil, typed(err))
				return
			}
			if batch != nil && !yield(batch, nil) {
				return
			}
		}
	}
}

func (l *Loader) beginEpoch() (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	switch {
	case l.closed:
		return 0, executor.ErrClosed
	case l.failure != nil:
		return 0, typed(l.failure)
	case l.running:
		return 0, fault.Errorf(InvalidPipeline, "this loader is already running an epoch; open another to read two at once")
	}
	l.position, l.begun, l.running = l.upcoming(), true, true
	return l.position.Epoch, nil
}

// startStream makes sure that batches are being prepared.
func (l *Loader) startStream() error {
	if l.closed {
		return executor.ErrClosed
	}
	if l.stream != nil {
		return nil
	}
	if err := l.resumeDevice(); err != nil {
		return err
	}
	if l.setup.streamed != nil && !l.paused {
		l.setup.streamed.rewind(l.position)
	}
	l.stream, l.paused = l.executor.Start(l.position, l.skippedInEpoch()), false
	l.latest = l.stream
	return nil
}

// upcoming is where the next call of Epoch starts.
func (l *Loader) upcoming() Position {
	if l.begun && !l.running {
		return l.position.NextEpoch()
	}
	return l.position
}

func (l *Loader) endEpoch(epoch int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.running = false; l.position.Epoch == epoch || l.setup.streamed != nil {
		l.stopStream() // what it has prefetched belongs to the epoch that was left
	}
}

func (l *Loader) stopStream() {
	if l.stream == nil && !l.paused {
		return
	}
	if streamed := l.setup.streamed; streamed != nil {
		streamed.cancel() // a worker may be waiting for it
	}
	if l.stream != nil {
		l.stream.Stop()
	}
	l.stream, l.paused = nil, false
}

// next receives one step, which may have no batch for this rank, and reports whether the epoch goes on.
func (l *Loader) next(ctx context.Context, epoch int) (batch *Batch, more bool, err error) {
	l.receiving.Lock()
	defer l.receiving.Unlock()
	stream, step, outputs, err := l.receive(ctx)
	if ReasonOf(err) == Interrupted && stream != nil {
		l.mutex.Lock()
		l.stopStream()
		l.mutex.Unlock()
		err = cmp.Or(stream.Failure(epoch), err)
	}

	skipped := 0
	if step != nil {
		for _, bad := range step.Skipped {
			l.setup.log.Warn("skipped a bad sample", "key", bad.Key, "class", string(bad.Class), "step", bad.Step, "because", bad.Detail)
		}
		skipped = len(step.Skipped)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.skipped += skipped; err != nil {
		if ReasonOf(err) != Interrupted {
			l.failure = err
		}
		return nil, false, err
	}
	l.lately, l.position = l.skippedInEpoch()+skipped, step.Step.Next
	l.begun = l.position.Epoch == epoch
	if l.setup.streamed != nil && l.begun {
		l.setup.streamed.receive(l.position.Offset)
	}
	if step.Delivery != nil {
		batch = &Batch{source: step, outputs: outputs, config: l.config}
	}
	return batch, l.begun, nil
}

// skippedInEpoch is what counts against max_skips at the loader's position.
func (l *Loader) skippedInEpoch() int {
	if l.position.Offset == 0 {
		return 0
	}
	return l.lately
}

// Position is the place after the last batch that the trainer received.
func (l *Loader) Position() Position {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.position
}

// current is what the loader runs now.
func (l *Loader) current() (*setup, *executor.Config) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.setup, l.config
}

// Len is the number of batches that this rank gets in a whole epoch, or -1 for a stream.
func (l *Loader) Len() int {
	setup, config := l.current()
	if setup.streamed != nil {
		return -1
	}
	return config.Schedule.Batches(0)
}

// Remaining is the number of batches left in the running epoch, or between epochs the number that the next will yield.
func (l *Loader) Remaining() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.setup.streamed != nil {
		return -1
	}
	if l.running && !l.begun {
		return 0
	}
	return l.config.Schedule.Batches(l.upcoming().Offset)
}

// Skipped is the number of bad samples that this loader has skipped.
func (l *Loader) Skipped() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.skipped
}

// Classes names the labels, if the source has names for them.
func (l *Loader) Classes() []string {
	_, config := l.current()
	return slices.Clone(config.Dataset.Classes())
}

// Device is where batches are: "cpu" or "cuda:N".
func (l *Loader) Device() string {
	_, config := l.current()
	return config.Backend.Device()
}

// Rank is this process's place among the ranks of its job.
func (l *Loader) Rank() (rank, worldSize int) {
	setup, _ := l.current()
	return setup.process.Rank, setup.process.WorldSize
}

// Close stops the workers and frees the loader's memory. Batches that were not released stay valid.
func (l *Loader) Close() error {
	l.mutex.Lock()
	if l.closed {
		l.mutex.Unlock()
		return nil
	}
	l.closed = true
	l.end()
	l.stopStream()
	l.mutex.Unlock()
	return typed(errors.Join(l.executor.Close(), l.closeResources(), closeDataset(l.config.Dataset)))
}

func (l *Loader) closeResources() error {
	err := l.config.Backend.Close()
	if l.config.Stored != nil {
		err = errors.Join(err, l.config.Stored.Close())
	}
	return err
}
