package engine

import (
	"context"
	"errors"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/stoker-ml/stoker/executor"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/ops"
)

// Sample holds the fields of one sample of a stream, with the types that Samples allows.
type Sample map[string]any

// FromStream reads the caller's stream in place of the pipeline's source. It is called for each epoch, which ends when
// the stream does, and must return when ctx ends. What it yields must not change afterwards, and an error ends the run.
// The stream is this rank's own share, in its own order. Restoring reads it again and drops what had been received.
func FromStream(stream func(ctx context.Context, epoch int) iter.Seq2[Sample, error]) Option {
	return func(s *setup) error {
		s.plan.Settings.Shard, s.plan.Settings.SeekIndex = false, false
		s.openDataset = func(context.Context) (ops.Dataset, error) {
			if sampling := s.plan.Sampling; !sampling.IsPlain() || s.plan.Caches() {
				return nil, fault.Errorf(InvalidPipeline, "a stream comes once, in its own order; remove cache, shuffle and the source's other sampling keys")
			}
			s.streamed = &streamed{open: stream}
			return external{s.streamed, s.plan.Source.Fields()}, nil
		}
		return nil
	}
}

// endless is the length of a stream. Its true end shows when it is read.
const endless = 1 << 50

// streamed gives random access to the part of a stream that lies between the trainer and the workers.
type streamed struct {
	open func(context.Context, int) iter.Seq2[Sample, error]

	mutex  sync.Mutex
	cancel context.CancelFunc
	next   func() (Sample, error, bool)
	stop   func()
	// window holds the samples from number first on.
	window []Sample
	first  int
	err    error
	// received is atomic so that the trainer never waits for a slow stream.
	received atomic.Int64
}

func (*streamed) Len() int { return endless }

func (s *streamed) rewind(at Position) {
	var ctx context.Context
	ctx, s.cancel = context.WithCancel(context.Background())
	s.next, s.stop = iter.Pull2(s.open(ctx, at.Epoch))
	s.window, s.first, s.err = nil, 0, nil
	s.received.Store(int64(at.Offset))
}

func (s *streamed) Field(index int, name string) (any, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for index >= s.first+len(s.window) && s.err == nil {
		switch sample, err, more := s.next(); {
		case !more:
			s.err = executor.ErrEnd
		case errors.Is(err, context.Canceled):
			s.err = typed(err)
		case err != nil:
			s.err = &Error{Reason: SourceUnavailable, Err: err}
		default:
			s.window = append(s.window, sample)
			s.forget()
		}
	}
	if index >= s.first+len(s.window) {
		return nil, s.err
	}
	return s.window[index-s.first][name], nil
}

// forget drops the samples that the trainer has received.
func (s *streamed) forget() {
	count := min(max(int(s.received.Load())-s.first, 0), len(s.window))
	clear(s.window[:count])
	s.window, s.first = s.window[count:], s.first+count
}
