package executor

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/stoker-ml/stoker/internal/advisor"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/meter"
	"github.com/stoker-ml/stoker/internal/order"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// Stream is the batches from some position on. It runs ahead of the trainer, also across the end of an epoch.
//
//	read ahead -> feed -> the pool -> collect -> the back end -> Next
type Stream struct {
	executor *Executor
	cancel   context.CancelFunc
	// room bounds the batches between feed and Next, and fetches those that are read ahead.
	room, fetches *gate
	batchBytes    atomic.Int64
	ready         chan result
	// receiving keeps Stop from taking a batch while Next waits, which would hand Next the one after it.
	receiving sync.Mutex
	// failure is the first error that a stage detected by itself, and that another try would not cure.
	failure atomic.Pointer[result]
}

// ErrClosed is what Next returns once the stream has been stopped.
var ErrClosed = fault.Errorf(fault.Interrupted, "the loader is closed")

type result struct {
	batch *Batch
	err   error
}

type started struct {
	draft *draft
	step  order.Step
	err   error
	// release lets go of what was read ahead for the draft.
	release func()
}

// Start begins to prepare batches. Skipped is the number of samples that the epoch has skipped before from.
func (e *Executor) Start(from order.Position, skipped int) *Stream {
	ctx, cancel := context.WithCancel(context.Background())
	deepest := max(e.Budget.Prefetch, advisor.MaxPrefetch)
	s := &Stream{
		executor: e, cancel: cancel,
		room: newGate(&e.prefetched), fetches: newGate(&e.fetched), ready: make(chan result, deepest+1),
	}
	if e.Plan.SampleBytes() == tensor.Varies {
		s.batchBytes.Store(e.Budget.Batches) // the first batch runs alone, and shows how large they are
	}
	drafts := make(chan started, deepest)
	e.meters.follow(s)
	e.tuner.start()
	go s.feed(ctx, from, drafts)
	go s.collect(drafts, from.Epoch, skipped)
	return s
}

func (s *Stream) feed(ctx context.Context, at order.Position, drafts chan<- started) {
	defer close(drafts)
	e := s.executor
	for step, fetched := range readAhead(ctx, e, s.fetches, e.stepsFrom(at), e.indicesOf) {
		weight := cmp.Or(s.batchBytes.Load(), int64(e.Plan.SampleBytes()*step.Slots))
		e.meters.awaitingRoom.Add(1)
		err := s.room.enter(ctx, weight)
		if e.meters.awaitingRoom.Add(-1); err != nil {
			fetched.release()
			return
		}
		next := started{step: step, err: fetched.err, release: fetched.release}
		if next.err == nil {
			next.draft, next.err = e.startDraft(ctx, step)
		}
		if next.err != nil {
			drafts <- next
			return
		}
		next.draft.weight = weight
		e.meters.drafted.Add(1)
		drafts <- next
	}
}

func (e *Executor) stepsFrom(at order.Position) iter.Seq[order.Step] {
	return func(yield func(order.Step) bool) {
		for step := e.Schedule.StepAt(at); yield(step); {
			step = e.Schedule.StepAt(step.Next)
		}
	}
}

func (e *Executor) indicesOf(step order.Step) []int {
	indices := make([]int, step.Slots)
	for slot := range indices {
		indices[slot] = e.Sampler.At(step.At.Epoch, e.Schedule.PositionOf(step, slot)).Index
	}
	return indices
}

// collect settles the drafts in order. After a failure it only waits for the workers to leave them.
func (s *Stream) collect(drafts <-chan started, epoch, skipped int) {
	defer close(s.ready)
	largest, failed := int64(0), false
	for next := range drafts {
		if next.step.At.Epoch != epoch {
			epoch, skipped = next.step.At.Epoch, 0
		}
		outcome := result{batch: &Batch{Step: next.step}, err: next.err}
		if next.err == nil {
			outcome.batch, outcome.err = next.draft.settle(skipped)
			s.executor.meters.drafted.Add(-1)
		}
		next.release()
		if outcome.err != nil && fault.ReasonOf(outcome.err) != fault.Interrupted && !errors.Is(outcome.err, plan.ErrNoRoom) {
			s.failure.CompareAndSwap(nil, &result{outcome.batch, outcome.err})
		}
		if failed {
			outcome.batch.discard()
			continue
		}
		if failed = outcome.err != nil; failed {
			s.cancel()
		}
		if outcome.batch.bytes > largest { // recycled buffers grow to the largest batch, and stay so
			largest = outcome.batch.bytes
			s.batchBytes.Store(largest)
			s.executor.memory.largestBatch.Store(largest)
		}
		skipped += len(outcome.batch.Skipped)
		s.ready <- outcome
	}
}

// Next returns the next step's batch, complete on its device. With an error, the batch is nil or
// only lists what was skipped, and the stream can only be stopped.
func (s *Stream) Next(ctx context.Context) (*Batch, []tensor.Tensor, error) {
	s.receiving.Lock()
	defer s.receiving.Unlock()
	start := meter.Now()
	s.executor.meters.awaitingBatch.Add(1)
	defer func() {
		s.executor.meters.awaitingBatch.Add(-1)
		s.executor.Trace.Add(meter.Span{Name: "waiting for a batch", Thread: meter.TrainerThread, Start: start, End: meter.Now()})
	}()
	if ctx.Err() == nil {
		select {
		case next := <-s.ready:
			return s.receive(next)
		case <-ctx.Done():
		}
	}
	return nil, nil, fault.Interruption(ctx)
}

func (s *Stream) receive(next result) (batch *Batch, outputs []tensor.Tensor, err error) {
	if next.batch == nil || fault.ReasonOf(next.err) == fault.Interrupted {
		return nil, nil, ErrClosed
	}
	meters := s.executor.meters
	if next.err == nil {
		defer s.room.leave(next.batch.weight)
	}
	if next.err == nil && next.batch.Delivery != nil {
		meters.awaitingDevice.Add(1)
		outputs, err = next.batch.Delivery.Wait()
		if meters.awaitingDevice.Add(-1); err != nil {
			next.batch.discard()
			return nil, nil, err
		}
	}
	meters.received(next.batch)
	return next.batch, outputs, next.err
}

// Stop ends the stream and drops what it had prepared. It may be called more than once,
// and while Next waits, in which case it outlasts that call.
func (s *Stream) Stop() {
	s.cancel()
	s.receiving.Lock()
	defer s.receiving.Unlock()
	for left := range s.ready {
		left.batch.discard()
	}
	s.executor.meters.follow(nil)
}

// Failure returns the error that a stage had detected in the given epoch, though the trainer had not reached it.
func (s *Stream) Failure(epoch int) error {
	if failure := s.failure.Load(); failure != nil && failure.batch.Step.At.Epoch == epoch {
		return failure.err
	}
	return nil
}

func (b *Batch) discard() {
	if b.Delivery != nil {
		_, _ = b.Delivery.Wait() // nobody wants this batch, or its error
		b.Delivery.Release(0)
	}
}
