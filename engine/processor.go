package engine

import (
	"context"
	"errors"
	"sync"

	"github.com/stoker-ml/stoker/executor"
	"github.com/stoker-ml/stoker/internal/fault"
)

// Processor runs a pipeline's graph on bytes in hand, as an inference server needs. It is safe for concurrent calls.
type Processor struct {
	executor *executor.Executor
	// room bounds the calls under way, as prefetch bounds a loader's batches.
	room chan struct{}
	// open is held for reading by each call, so that Close outlasts them.
	open   sync.RWMutex
	closed bool
}

// Processor prepares the graph to take files in place of the source's first field of bytes. Outputs that need
// any other field, such as the label, are left out. It runs on the CPU unless Device says otherwise.
//
// A graph with random steps is refused unless Setting("seed", n) is given. Its draws then depend only on the seed and the input's bytes.
func (p *Pipeline) Processor(options ...Option) (*Processor, error) {
	own, err := parse(p.text, p.origin) // since ForInputs changes the plan
	if err != nil {
		return nil, err
	}
	s, err := own.configure(append([]Option{Device("cpu"), withoutSource}, options...))
	if err != nil {
		return nil, err
	}
	if s.plan, err = s.plan.ForInputs(s.seeded); err != nil {
		return nil, err
	}
	config := executor.Config{Plan: s.plan, MachineMemory: machineMemory()}
	if config.Budget, err = s.budget(0); err != nil {
		return nil, err
	}
	config.Budget.Prefetch = max(config.Budget.Prefetch, 2*config.Budget.Workers) // a call is often a single image
	if config.Backend, err = s.openBackend(config.Budget); err != nil {
		return nil, err
	}
	processor := &Processor{room: make(chan struct{}, config.Budget.Prefetch)}
	if processor.executor, err = executor.New(config); err != nil {
		return nil, typed(errors.Join(err, config.Backend.Close()))
	}
	return processor, nil
}

// Process makes one batch with a row for each input. A bad input fails this call and no other.
func (p *Processor) Process(ctx context.Context, inputs ...[]byte) (*Batch, error) {
	p.open.RLock()
	defer p.open.RUnlock()
	switch {
	case p.closed:
		return nil, fault.Errorf(Interrupted, "the processor is closed")
	case len(inputs) == 0:
		return nil, fault.Errorf(InvalidPipeline, "Process needs at least one input")
	case ctx.Err() != nil:
		return nil, fault.Interruption(ctx)
	}
	select {
	case p.room <- struct{}{}:
		defer func() { <-p.room }()
	case <-ctx.Done():
		return nil, fault.Interruption(ctx)
	}
	config := p.executor.Config
	config.Dataset = external{inputList(inputs), config.Plan.Source.Fields()}
	batch, outputs, err := p.executor.Process(ctx, config.Dataset, inputs)
	if err != nil {
		return nil, typed(err)
	}
	return &Batch{source: batch, outputs: outputs, config: &config}, nil
}

// Close waits for the calls under way, and stops the workers. Batches that were not released stay valid.
func (p *Processor) Close() error {
	p.open.Lock()
	defer p.open.Unlock()
	if p.closed {
		return nil
	}
	p.closed = true
	return typed(errors.Join(p.executor.Close(), p.executor.Backend.Close()))
}

type inputList [][]byte

func (l inputList) Len() int                               { return len(l) }
func (l inputList) Field(index int, _ string) (any, error) { return l[index], nil }
