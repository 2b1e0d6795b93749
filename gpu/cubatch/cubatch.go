//go:build cuda

// Package cubatch hands Stoker's batches to a trainer that uses gorgonia.org/cu.
//
// It needs the build tag cuda, cgo and the headers of CUDA 12. A program that imports it exits at once without a GPU, as cu makes it.
package cubatch

import (
	"context"
	"fmt"
	"iter"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/stoker-ml/stoker/engine"
)

// Device is the GPU that a loader's batches are on. They belong to its primary context.
func Device(loader *engine.Loader) (cu.Device, error) {
	var ordinal int
	if _, err := fmt.Sscanf(loader.Device(), "cuda:%d", &ordinal); err != nil {
		return 0, &engine.Error{Reason: engine.InvalidPipeline, Err: fmt.Errorf(`the loader runs on %s; open it with engine.Device("cuda")`, loader.Device())}
	}
	return cu.GetDevice(ordinal)
}

// Batch is a batch that the trainer reads on one stream.
type Batch struct {
	*engine.Batch
	stream cu.Stream
}

// Epoch is Loader.Epoch for a trainer that works on the given stream, which must be of the device's primary context.
// Work that is queued there sees each batch complete.
func Epoch(ctx context.Context, loader *engine.Loader, stream cu.Stream) iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) {
		if _, err := Device(loader); err != nil {
			yield(Batch{}, err)
			return
		}
		for batch, err := range loader.Epoch(ctx) {
			if !yield(Batch{batch, stream}, err) {
				return
			}
		}
	}
}

// Pointer is where an output's elements are. It is zero for index and valid, which stay on the host.
func (b Batch) Pointer(name string) cu.DevicePtr { return cu.DevicePtr(b.Tensor(name).DevicePointer) }

// Release recycles the batch once the stream has done the work queued so far. It does not wait for that.
func (b Batch) Release() { b.ReleaseAfter(uintptr(unsafe.Pointer(b.stream.C()))) }
