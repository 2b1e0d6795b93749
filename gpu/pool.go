//go:build linux && !nogpu

package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/stoker-ml/stoker/gpu/internal/cuda"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/plan"
)

const (
	// Without device_memory_limit, unreleased batches and scratch images may take one part in memoryShare
	// of the device, and the trainer may always keep spareBatches beyond those that are prefetched.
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
	// strict makes maxBytes a bound on held, which is all the device memory that has been allocated.
	strict bool
	held   atomic.Int64
	// freeing counts the blocks that came back during a drain, until they are freed.
	freeing sync.WaitGroup

	mutex          sync.Mutex
	batches, bytes int      // finished and not yet released
	scratch        int      // the bytes that stream workers hold
	idle           []*block // oldest first
	holders        int      // the blocks in existence, and the back end until it closes
	lag            int      // trainerLag, until memory runs short
	drained        bool
}

func (p *outputPool) init(context cuda.Context, maxBytes int, spec plan.BackendSpec) {
	p.context, p.holders, p.lag = context, 1, trainerLag
	p.maxBytes, p.minBatches, p.strict = maxBytes, spec.Prefetch+spareBatches, spec.DeviceMemory > 0
}

// noRoom marks an error as a plan.ErrNoRoom.
type noRoom struct{ error }

func (e noRoom) Unwrap() error      { return e.error }
func (noRoom) Is(target error) bool { return target == plan.ErrNoRoom }

// asNoRoom marks an allocation's error, if it is for want of memory.
func asNoRoom(err error) error {
	if failure, fromDriver := errors.AsType[*cuda.Error](err); fromDriver && failure.Status == cuda.OutOfMemory {
		return noRoom{err}
	}
	return err
}

// admit counts a batch against the cap, which stands in for the collector that cannot see device memory.
func (p *outputPool) admit(size int) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.batches >= p.minBatches && p.scratch+p.bytes+size > p.maxBytes {
		return p.overLimit()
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

func (p *outputPool) overLimit() error {
	return noRoom{fault.Errorf(fault.OutOfMemory, "%s, and more would pass the device_memory_limit of %s: let go of each batch when done with it (in Go, call Release), or raise the limit",
		p.usage(), humanize.IBytes(uint64(p.maxBytes)))}
}

func (p *outputPool) usage() string {
	return fmt.Sprintf("%d unreleased batches take %s of device memory, and scratch images %s",
		p.batches, humanize.IBytes(uint64(p.bytes)), humanize.IBytes(uint64(p.scratch)))
}

// growScratch is grow for a stream worker's scratch memory, which counts against the cap.
func (p *outputPool) growScratch(scratch *cuda.Memory, size int) error {
	before := scratch.Size
	err := p.grow(scratch, size)
	p.countScratch(scratch.Size - before)
	return err
}

func (p *outputPool) countScratch(more int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.scratch += more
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
	if err := p.shed(memory); err != nil {
		return err
	}
	err := p.claim(size)
	if err != nil {
		return err
	}
	if err = memory.Grow(size); err == nil {
		return nil
	}
	p.held.Add(-int64(size))
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return fmt.Errorf("%w (%s)", asNoRoom(err), p.usage())
}

func (p *outputPool) claim(size int) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.strict && int(p.held.Load())+size > p.maxBytes {
		return p.overLimit()
	}
	p.held.Add(int64(size))
	return nil
}

// shed frees idle memory that grow allocated. The context must be current.
func (p *outputPool) shed(memory *cuda.Memory) error {
	defer p.held.Add(-int64(memory.Size))
	return memory.Free()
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
		if done || len(p.idle) > p.lag {
			p.idle = slices.Delete(p.idle, 0, 1)
			return oldest, nil
		}
	}
	released, err := cuda.NewEvent()
	if err != nil {
		return nil, asNoRoom(err)
	}
	p.holders++
	return &block{released: released}, nil
}

func (p *outputPool) recycle(b *block) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.drained {
		p.idle = append(p.idle, b)
		return
	}
	// Freeing waits for the trainer's stream, which Release must not. Nobody is left to hear of an error.
	p.freeing.Go(func() { _ = p.free(b) })
}

// drain frees the blocks that are back. Until resume, the others are freed as they come.
func (p *outputPool) drain() (err error) {
	p.resume() // an earlier drain may still be freeing some
	p.mutex.Lock()
	blocks := p.idle
	p.idle, p.drained = nil, true
	p.mutex.Unlock()
	for _, b := range blocks {
		err = cmp.Or(err, p.free(b))
	}
	return err
}

// resume waits for the blocks that are being freed, since the next batch may need their room.
func (p *outputPool) resume() {
	p.mutex.Lock()
	p.drained = false
	p.mutex.Unlock()
	p.freeing.Wait()
}

// economize has stream workers queue behind the trainer's stream, instead of allocating more.
func (p *outputPool) economize() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.lag = 0
}

func (p *outputPool) free(b *block) error {
	err := p.context.DoAside(func() error {
		return cmp.Or(b.released.Wait(), p.shed(&b.memory), b.released.Destroy())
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
