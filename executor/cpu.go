package executor

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"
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
	free chan []cpuBuffer
	// largest is the size that each output's buffers are made at.
	largest    []atomic.Int64
	inParallel func(parts int, run func(scratch *kernel.Scratch, part int)) error
}

type cpuBuffer struct {
	data []byte
	// ragged holds each image of a ragged output until the batch's size is known.
	ragged []tensor.Array
}

// NewCPUBackend returns the back end that needs no GPU.
func NewCPUBackend(spec plan.BackendSpec) plan.Backend {
	return &cpuBackend{stores: spec.Stores, free: make(chan []cpuBuffer, spec.Prefetch+1), largest: make([]atomic.Int64, len(spec.Stores))}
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
		batch.buffers = make([]cpuBuffer, len(b.stores))
	}
	for i, store := range b.stores {
		if buffer := &batch.buffers[i]; store != nil && store.Ragged && len(buffer.ragged) < slots {
			buffer.ragged = make([]tensor.Array, slots)
		}
	}
	return batch, nil
}

// cpuBatch is both the assembly and the delivery.
type cpuBatch struct {
	backend *cpuBackend
	slots   int
	buffers []cpuBuffer
	sized   []sync.Once
	outputs []tensor.Tensor
}

func (*cpuBatch) Canvas(own *pixel.Buffer, width, height, channels int) pixel.Image {
	return own.Image(width, height, channels)
}

func (b *cpuBatch) Render(scratch *kernel.Scratch, image, output int, source pixel.Image, passes []primitive.Pass) {
	store, buffer, size := b.backend.stores[output], &b.buffers[output], passes[len(passes)-1].Size()
	if store.Ragged {
		if store.Layout == primitive.CHW {
			buffer.ragged[image].Reset(store.DType, source.Channels, size.Y, size.X)
		} else {
			buffer.ragged[image].Reset(store.DType, size.Y, size.X, source.Channels)
		}
		scratch.Render(buffer.ragged[image].Data, source, passes, store)
		return
	}
	bytes := size.X * size.Y * source.Channels * store.DType.Size()
	b.sized[output].Do(func() { b.Memory(output, bytes*store.Views*b.slots) })
	scratch.Render(buffer.data[image*bytes:][:bytes], source, passes, store)
}

func (b *cpuBatch) Memory(output, bytes int) []byte {
	buffer, largest := &b.buffers[output], &b.backend.largest[output]
	if size := int(largest.Load()); cap(buffer.data) < bytes {
		if size < bytes {
			if size > 0 {
				b.backend.dropFree() // or each would grow in turn, though fewer batches now fit the budget
			}
			size = max(bytes, size+size/8) // batches that are sorted by length grow by small steps
			largest.Store(int64(size))
		}
		buffer.data = alignedBytes(size)
	}
	buffer.data = buffer.data[:bytes]
	return buffer.data
}

// alignedBytes starts on a cache line, which streaming stores and other libraries' tensors want.
func alignedBytes(size int) []byte {
	const line = 64
	memory := make([]byte, size+line)
	preferHugePages(memory)
	return memory[-uintptr(unsafe.Pointer(&memory[0]))%line:][:size]
}

func (b *cpuBatch) Finish(rows []int, outputs []tensor.Tensor, mixes [][]primitive.Mix) (_ plan.Delivery, err error) {
	for i, store := range b.backend.stores {
		switch buffer := &b.buffers[i]; {
		case store == nil:
		case store.Ragged:
			err = cmp.Or(err, b.pad(&outputs[i], i, rows))
		default:
			outputs[i].Data = tensor.Arrange(buffer.data, len(buffer.data)/b.slots, rows)
		}
	}
	for i := range mixes {
		for _, mix := range mixes[i] {
			err = cmp.Or(err, b.mix(outputs[i], b.backend.stores[i], &mix))
		}
	}
	if b.outputs = outputs; err != nil {
		return nil, err
	}
	return b, nil
}

func (b *cpuBatch) pad(output *tensor.Tensor, number int, rows []int) error {
	store, buffer := b.backend.stores[number], &b.buffers[number]
	shape := append(slices.Clone(output.Shape[1:]), 1)[:3] // a mask has no dimension of channels
	bytes := shape.Elements() * store.DType.Size()
	output.Data = b.Memory(number, bytes*len(rows))
	padding := binary.LittleEndian.AppendUint32(nil, store.Padding)[:store.DType.Size()]
	return b.backend.inParallel(len(rows), func(_ *kernel.Scratch, row int) {
		image := &buffer.ragged[rows[row]]
		tensor.Embed(buffer.data[row*bytes:][:bytes], shape, image.Data, image.Shape, padding)
	})
}

// mixParts cuts a batch finely enough that the slice of all its rows stays in cache.
const mixParts = 128

func (b *cpuBatch) mix(output tensor.Tensor, store *primitive.Store, mix *primitive.Mix) error {
	size, channels := imageSize(output.Shape[1:], store.Layout)
	return b.backend.inParallel(mixParts, func(scratch *kernel.Scratch, part int) {
		scratch.Mix(output.Data, size, channels, store, mix, part, mixParts)
	})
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
