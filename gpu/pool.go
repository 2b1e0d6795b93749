//go:build linux && !nogpu

package gpu

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/stoker-ml/stoker/gpu/internal/cuda"
	"github.com/stoker-ml/stoker/internal/fault"
)

const (
	// Unreleased batches and scratch images may take one part in memoryShare of the device,
	// and the trainer may always keep spareBatches beyond those that are prefetched.
	memoryShare  = 4
	spareBatches = 4

	// trainerLag is how many released batches the trainer's stream may still be using
	// before a stream worker queues behind it, instead of allocating more.
	trainerLag = 2
)

// block is the device memory of one batch.
type block struct {
	memory cuda.Memory
	// released stands for the last work that the trainer queued on the memory.
	released cuda.Event
}

// outputPool recycles blocks. It outlives the back end until the last one is back, and then lets go of the context.
type outputPool struct {
	context              cuda.Context
	maxBytes, minBatches int

	mutex          sync.Mutex
	batches, bytes int      // finished and not yet released
	scratch        int      // the bytes that stream workers hold
	idle           []*block // oldest first
	holders        int      // the blocks in existence, and the back end until it closes
	closed         bool
}

func (p *outputPool) init(context cuda.Context, deviceMemory, prefetch int) {
	p.context, p.holders = context, 1
	p.maxBytes, p.minBatches = deviceMemory/memoryShare, prefetch+spareBatches
}

// admit counts a batch against the cap, which stands in for the collector that cannot see device memory.
func (p *outputPool) admit(size int) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.batches >= p.minBatches && p.scratch+p.bytes+size > p.maxBytes {
		return fault.Errorf(fault.OutOfMemory, "%s, which is the limit: call Release on each batch when done with it", p.usage())
	}
	p.batches, p.bytes = p.batches+1, p.bytes+size
	return nil
}

// dismiss undoes admit.
func (p *outputPool) dismiss(size int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.batches, p.bytes = p.batches-1, p.bytes-size
}

func (p *outputPool) usage() string {
	return fmt.Sprintf("%d unreleased batches take %s of device memory, and scratch images %s",
		p.batches, humanize.IBytes(uint64(p.bytes)), humanize.IBytes(uint64(p.scratch)))
}

// growScratch is grow for a stream worker's scratch memory, which counts against the cap.
func (p *outputPool) growScratch(scratch *cuda.Memory, size int) error {
	before := scratch.Size
	err := p.grow(scratch, size)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.scratch += scratch.Size - before
	return err
}

// acquire returns a block that may be written after its released event. Even with an error,
// a block that it returns must be recycled. The context must be current.
func (p *outputPool) acquire(size int) (*block, error) {
	b, err := p.choose()
	if err != nil {
		return nil, err
	}
	if b.memory.Size >= size {
		return b, nil
	}
	if err := b.released.Wait(); err != nil {
		return b, err
	}
	return b, p.grow(&b.memory, size)
}

// grow grows idle memory, or says what else takes up the device. The context must be current.
func (p *outputPool) grow(memory *cuda.Memory, size int) error {
	err := memory.Grow(size)
	if err == nil {
		return nil
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return fmt.Errorf("%w (%s)", err, p.usage())
}

// choose returns the block that was released first, or an empty one.
func (p *outputPool) choose() (*block, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.idle) > 0 {
		oldest := p.idle[0]
		done, err := oldest.released.Done()
		if err != nil {
			return nil, err
		}
		if done || len(p.idle) > trainerLag {
			p.idle = slices.Delete(p.idle, 0, 1)
			return oldest, nil
		}
	}
	released, err := cuda.NewEvent()
	if err != nil {
		return nil, err
	}
	p.holders++
	return &block{released: released}, nil
}

func (p *outputPool) recycle(b *block) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.closed {
		p.idle = append(p.idle, b)
		return
	}
	// Freeing waits for the trainer's stream, which Release must not. Nobody is left to hear of an error.
	go func() { _ = p.free(b) }()
}

// close frees the blocks that are back. The others are freed as they come.
func (p *outputPool) close() (err error) {
	p.mutex.Lock()
	blocks := p.idle
	p.idle, p.closed = nil, true
	p.mutex.Unlock()
	for _, b := range blocks {
		err = cmp.Or(err, p.free(b))
	}
	return cmp.Or(err, p.letGo())
}

func (p *outputPool) free(b *block) error {
	err := p.context.Do(func() error {
		return cmp.Or(b.released.Wait(), b.memory.Free(), b.released.Destroy())
	})
	return cmp.Or(err, p.letGo())
}

func (p *outputPool) letGo() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.holders--; p.holders > 0 {
		return nil
	}
	return p.context.Release()
}
