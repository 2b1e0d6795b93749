package engine

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"runtime/debug"
	"sync"

	"github.com/stoker-ml/stoker/executor"
	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
)

// Sample holds the fields of one sample of a stream, with the types that Samples allows.
type Sample map[string]any

// FromStream reads the caller's stream in place of the pipeline's source. It is called for each epoch, which ends when
// the stream does. It runs on a goroutine of its own and must return when ctx ends, since the next epoch and Close wait for it.
// What it yields must not change afterwards, and an error or a panic ends the run.
// The stream is this rank's own share, in its own order. Restoring reads it again and drops what had been received.
func FromStream(stream func(ctx context.Context, epoch int) iter.Seq2[Sample, error]) Option {
	return func(s *setup) error {
		if stream == nil {
			return errors.New("engine.FromStream was given no stream")
		}
		settings := &s.plan.Settings
		settings.Shard, settings.SeekIndex = false, false
		s.openDataset = func(context.Context) (contract.Dataset, error) {
			if sampling := s.plan.Sampling; !sampling.IsPlain() || s.plan.Caches() || settings.Shard || settings.SeekIndex {
				return nil, fault.Errorf(InvalidPipeline,
					"a stream comes once, in its own order; remove cache, shard, seek_index, shuffle and the source's other sampling keys")
			}
			s.streamed = &streamed{open: stream, batchesAhead: max(settings.Prefetch, minBatchesAhead)}
			return streamDataset{external{s.streamed, s.plan.Source.Fields()}, s.streamed}, nil
		}
		return nil
	}
}

const (
	// endless is the length of a stream. Its true end shows when it is read.
	endless         = 1 << 50
	minBatchesAhead = 4
)

// streamDataset is fetched ahead of the workers, so that a stream that waits holds up no earlier batch.
type streamDataset struct {
	external
	stream *streamed
}

// Fetch needs no context, since the loader cancels the stream before it stops its stages.
func (d streamDataset) Fetch(_ context.Context, indices []int) (release func(), err error) {
	pass, last := d.stream.pass, indices[len(indices)-1]
	pass.mutex.Lock()
	defer pass.mutex.Unlock()
	for last >= pass.received+d.stream.batchesAhead*len(indices) && pass.refusal() == nil {
		pass.changed.Wait()
	}
	pass.await(last)
	return func() {}, nil
}

// Close waits for the caller's code to return.
func (d streamDataset) Close() error {
	d.stream.running.Wait()
	return nil
}

// streamed gives random access to the part of a stream that lies between the trainer and the workers.
type streamed struct {
	open         func(context.Context, int) iter.Seq2[Sample, error]
	batchesAhead int
	// pass is replaced only while no stage runs.
	*pass
	// turn keeps an epoch's stream from starting before the one before it has returned.
	turn    sync.Mutex
	running sync.WaitGroup
}

func (*streamed) Len() int { return endless }

// rewind starts a pass. It does not use iter.Pull, which is fatal across goroutines when the trainer has locked its thread.
func (s *streamed) rewind(at Position) {
	ctx, cancel := context.WithCancel(context.Background())
	p := &pass{received: at.Offset, stop: cancel}
	p.changed.L, s.pass = &p.mutex, p
	s.running.Go(func() {
		s.turn.Lock()
		defer s.turn.Unlock()
		p.read(func() iter.Seq2[Sample, error] { return s.open(ctx, at.Epoch) })
	})
}

// pass is one epoch of a stream.
type pass struct {
	stop context.CancelFunc

	mutex   sync.Mutex
	changed sync.Cond
	// window holds the samples from number first on.
	window []Sample
	first  int
	// wanted and received count the samples that the stages have asked for and that the trainer has got.
	wanted, received int
	// err says why no more samples will come.
	err error
	// dismissing sends away the stages that wait for samples, while the pass goes on.
	dismissing bool
}

func (p *pass) read(open func() iter.Seq2[Sample, error]) {
	defer func() { // unless it has ended in another way
		p.end(fault.Errorf(Internal, "the stream panicked: %v\n%s", recover(), debug.Stack()))
	}()
	if !p.wantsMore() {
		return
	}
	for sample, err := range open() {
		switch {
		case errors.Is(err, context.Canceled):
			p.end(typed(err))
		case err != nil:
			p.end(&Error{Reason: SourceUnavailable, Err: err})
		}
		if !p.wantsMore(sample) {
			break
		}
	}
	p.end(executor.ErrEnd)
}

// wantsMore takes what has arrived, and waits until another sample is wanted or none will be.
func (p *pass) wantsMore(arrived ...Sample) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.err != nil {
		return false
	}
	p.window = append(p.window, arrived...)
	if p.forget(); p.count() > p.received {
		p.changed.Broadcast()
	}
	for p.count() >= p.wanted && p.err == nil {
		p.changed.Wait()
	}
	return p.err == nil
}

func (p *pass) end(err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.err = cmp.Or(p.err, err)
	p.changed.Broadcast()
}

// cancel ends the pass before the stream hears of it, so that its return is not taken for the end of the epoch.
func (p *pass) cancel() {
	p.end(executor.ErrClosed)
	p.stop()
}

func (p *pass) dismissReaders(dismissing bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.dismissing = dismissing
	p.changed.Broadcast()
}

func (p *pass) receive(offset int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.received = offset
	p.forget()
	p.changed.Broadcast()
}

func (p *pass) Field(index int, name string) (any, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.await(index); index >= p.count() {
		return nil, p.refusal()
	}
	return p.window[index-p.first][name], nil
}

// The methods below need p.mutex.

func (p *pass) count() int { return p.first + len(p.window) }

// refusal says why a stage must not wait for a sample.
func (p *pass) refusal() error {
	if p.dismissing {
		return executor.ErrClosed
	}
	return p.err
}

// await returns once a sample has arrived, or never will.
func (p *pass) await(index int) {
	if index >= p.wanted {
		p.wanted = index + 1
		p.changed.Broadcast()
	}
	for index >= p.count() && p.refusal() == nil {
		p.changed.Wait()
	}
}

// forget drops the samples that the trainer has received.
func (p *pass) forget() {
	count := min(max(p.received-p.first, 0), len(p.window))
	clear(p.window[:count])
	p.window, p.first = p.window[count:], p.first+count
}
