package engine

import (
	"fmt"
	"slices"
	"sync"

	"github.com/stoker-ml/stoker/executor"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/tensor"
)

type (
	// Tensor is a dense array in row-major order, with a DType and a Shape.
	// Its elements are in Data on the CPU, and at DevicePointer on a GPU.
	Tensor = tensor.Tensor
	// DType is the type of a tensor's elements, by its NumPy and PyTorch name.
	DType = tensor.DType
)

// Elements views a host tensor's memory as a slice, without copying. T must be the tensor's type,
// or uint16 for the bits of float16 and bfloat16.
func Elements[T bool | uint8 | uint16 | uint32 | int8 | int16 | int32 | int64 | float32 | float64](t Tensor) []T {
	name := DType(fmt.Sprintf("%T", *new(T)))
	if name != t.DType && (name != tensor.Uint16 || t.DType != tensor.Float16 && t.DType != tensor.BFloat16) {
		panic(fmt.Sprintf("engine: the tensor holds %s, not %s", t.DType, name))
	}
	if t.DevicePointer != 0 {
		panic("engine: the tensor is on a GPU; Batch.Host copies it to host memory")
	}
	return tensor.View[T](t.Data)
}

// Batch is the caller's until it is released. On a GPU it is complete when it arrives, so any stream may read it.
type Batch struct {
	config  *executor.Config
	source  *executor.Batch
	outputs []Tensor

	mutex    sync.Mutex
	released bool
}

// Len is the number of rows, including those that are not valid.
func (b *Batch) Len() int { return len(b.source.Indices) }

// Position is the place in the run where this batch starts.
func (b *Batch) Position() Position { return b.source.Step.At }

// Outputs names the outputs that are tensors, in order.
func (b *Batch) Outputs() []string {
	names := make([]string, len(b.outputs))
	for i, output := range b.config.Plan.Outputs {
		names[i] = output.Name
	}
	return names
}

// Texts names the outputs that are text, in order.
func (b *Batch) Texts() (names []string) {
	for _, text := range b.config.Plan.Texts {
		names = append(names, text.Name)
	}
	return names
}

// Tensor returns an output, or "index" or "valid", which are always in host memory. It panics on any other name.
func (b *Batch) Tensor(name string) Tensor {
	switch name {
	case "index":
		return Tensor{DType: tensor.Int64, Shape: tensor.Shape{b.Len()}, Data: tensor.Bytes(b.source.Indices)}
	case "valid":
		return Tensor{DType: tensor.Bool, Shape: tensor.Shape{b.Len()}, Data: tensor.Bytes(b.source.Valid)}
	}
	return b.outputs[b.output(name)]
}

func (b *Batch) output(name string) int {
	for i, output := range b.config.Plan.Outputs {
		if output.Name == name {
			return i
		}
	}
	panic(fmt.Sprintf("engine: the batch has no tensor %q, only %q", name, append(b.Outputs(), "index", "valid")))
}

// Host is Tensor, but in host memory wherever the batch is. It copies only from a GPU.
func (b *Batch) Host(name string) (Tensor, error) {
	t := b.Tensor(name)
	if t.DevicePointer == 0 {
		return t, nil
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.released {
		return Tensor{}, fault.Errorf(InvalidPipeline, "the batch has been released")
	}
	data, err := b.source.Delivery.Host(b.output(name))
	return Tensor{DType: t.DType, Shape: t.Shape, Data: data}, typed(err)
}

// Strings returns a text field. "key" names each row's sample. It panics on any other name.
func (b *Batch) Strings(name string) []string {
	if i := slices.Index(b.Texts(), name); i >= 0 {
		return b.source.Texts[i]
	} else if name != "key" {
		panic(fmt.Sprintf("engine: the batch has no text %q, only %q", name, append(b.Texts(), "key")))
	}
	keys := make([]string, b.Len())
	for row, index := range b.source.Indices {
		keys[row] = b.config.Dataset.Key(int(index))
	}
	return keys
}

// Skipped lists the bad samples that were left out of this batch, or replaced.
func (b *Batch) Skipped() []*SampleError { return slices.Clone(b.source.Skipped) }

// Release recycles the batch's tensors, which must not be used afterwards. On a GPU, work that is
// already queued on the default stream may still read them. Further calls do nothing.
func (b *Batch) Release() { b.ReleaseAfter(0) }

// ReleaseAfter is Release for a trainer that reads the batch on another CUDA stream, given as its CUstream handle.
func (b *Batch) ReleaseAfter(stream uintptr) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if !b.released {
		b.released = true
		b.source.Delivery.Release(stream)
	}
}
