package executor

import (
	"sync"
	"unsafe"

	"github.com/stoker-ml/stoker/internal/kernel"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// cpuBackend has workers render straight into the batch. Batches are Go memory, so one that is never released is only garbage.
type cpuBackend struct {
	stores []*primitive.Store
	// free holds released memory, a buffer for each output.
	free chan [][]byte
}

// NewCPUBackend returns the back end that needs no GPU.
func NewCPUBackend(spec plan.BackendSpec) plan.Backend {
	return &cpuBackend{stores: spec.Stores, free: make(chan [][]byte, spec.Prefetch+1)}
}

func (*cpuBackend) Device() string { return "cpu" }

func (b *cpuBackend) Close() error {
	b.dropFree()
	return nil
}

func (b *cpuBackend) dropFree() {
	for {
		select {
		case <-b.free:
		default:
			return
		}
	}
}

func (b *cpuBackend) Assemble(slots int) (plan.Assembly, error) {
	batch := &cpuBatch{backend: b, slots: slots, sized: make([]sync.Once, len(b.stores))}
	select {
	case batch.buffers = <-b.free:
	default:
		batch.buffers = make([][]byte, len(b.stores))
	}
	return batch, nil
}

// cpuBatch is both the assembly and the delivery.
type cpuBatch struct {
	backend *cpuBackend
	slots   int
	buffers [][]byte
	sized   []sync.Once
	outputs []tensor.Tensor
}

func (*cpuBatch) Canvas(own *pixel.Buffer, width, height, channels int) pixel.Image {
	return own.Image(width, height, channels)
}

func (b *cpuBatch) Render(scratch *kernel.Scratch, slot, output int, source pixel.Image, passes []primitive.Resample) {
	store, last := b.backend.stores[output], &passes[len(passes)-1]
	size := last.X.Length * last.Y.Length * source.Channels * store.DType.Size()
	b.sized[output].Do(func() {
		if cap(b.buffers[output]) < size*b.slots {
			if b.buffers[output] != nil {
				b.backend.dropFree() // or each would grow in turn, though fewer batches now fit the budget
			}
			b.buffers[output] = alignedBytes(size * b.slots)
		}
		b.buffers[output] = b.buffers[output][:size*b.slots]
	})
	scratch.Render(b.buffers[output][slot*size:][:size], source, passes, store)
}

// alignedBytes starts on a cache line, which streaming stores and other libraries' tensors want.
func alignedBytes(size int) []byte {
	const line = 64
	memory := make([]byte, size+line)
	return memory[-uintptr(unsafe.Pointer(&memory[0]))%line:][:size]
}

func (b *cpuBatch) Finish(rows []int, outputs []tensor.Tensor) (plan.Delivery, error) {
	for i, store := range b.backend.stores {
		if store != nil {
			outputs[i].Data = arrange(b.buffers[i], b.slots, rows)
		}
	}
	b.outputs = outputs
	return b, nil
}

func (b *cpuBatch) Discard() { b.Release(0) }

func (b *cpuBatch) Wait() ([]tensor.Tensor, error) { return b.outputs, nil }

func (b *cpuBatch) Host(output int) ([]byte, error) { return b.outputs[output].Data, nil }

func (b *cpuBatch) Release(uintptr) {
	select {
	case b.backend.free <- b.buffers:
	default:
	}
}
