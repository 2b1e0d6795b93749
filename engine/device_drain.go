package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/stoker-ml/stoker/executor"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// Drain lets the work on the GPU complete, stops prefetching, and frees the loader's device memory, but for that of
// unreleased batches. It may be called at any point of an epoch: what had been prefetched is made again later, so
// nothing is lost or reordered. If another goroutine is waiting for a batch, Drain first lets it have that.
func (l *Loader) Drain() error {
	return l.betweenBatches(l.drain)
}

// Resume undoes Drain. Asking for the next batch does so too, but then has to wait for it.
func (l *Loader) Resume() error {
	return l.betweenBatches(func() error {
		if l.paused || l.stream != nil {
			return l.startStream()
		}
		return l.resumeDevice()
	})
}

func (l *Loader) betweenBatches(do func() error) error {
	l.receiving.Lock()
	defer l.receiving.Unlock()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.closed {
		return executor.ErrClosed
	}
	return typed(do())
}

// drain leaves a caller's stream open, since it may not be able to give its samples twice.
func (l *Loader) drain() error {
	if l.stream != nil {
		if streamed := l.setup.streamed; streamed != nil {
			streamed.dismissReaders(true)
			defer streamed.dismissReaders(false)
		}
		l.stream.Stop()
		l.stream, l.paused = nil, true
	}
	if device, onGPU := l.config.Backend.(plan.Device); onGPU {
		return device.Drain()
	}
	return nil
}

func (l *Loader) resumeDevice() error {
	if device, onGPU := l.config.Backend.(plan.Device); onGPU {
		return device.Resume()
	}
	return nil
}

// receive waits for the next step. While the device has no room for it, it tries again with half the prefetch depth.
func (l *Loader) receive(ctx context.Context) (stream *executor.Stream, step *executor.Batch, outputs []tensor.Tensor, err error) {
	for retried := false; ; retried = true {
		l.mutex.Lock()
		err = l.startStream()
		stream = l.latest
		l.mutex.Unlock()
		if err == nil {
			step, outputs, err = stream.Next(ctx)
		}
		if errors.Is(err, plan.ErrNoRoom) && l.economize(err, retried) {
			continue
		}
		if at := l.Position(); ReasonOf(err) == DeviceLost {
			err = fmt.Errorf("%w; the position to resume from is epoch %d, offset %d", err, at.Epoch, at.Offset)
		}
		return stream, step, outputs, err
	}
}

// economize reports whether another try may succeed. Even at the least depth one may, since
// the trainer can have released a batch since the first.
func (l *Loader) economize(cause error, retried bool) (again bool) {
	l.mutex.Lock()
	depth, shrunk := l.executor.HalvePrefetch()
	if again = (shrunk || !retried) && !l.closed; again {
		_ = l.drain() // resuming reports a failure again
		l.config.Backend.(plan.Device).Economize(depth)
	}
	l.mutex.Unlock()
	if shrunk {
		l.setup.log.Warn("prefetching less, for want of memory", "prefetch", depth, "because", cause.Error())
	}
	return again
}
