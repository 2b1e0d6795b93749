//go:build linux && !nogpu

package gpu

import (
	"sync"
	"sync/atomic"

	"github.com/stoker-ml/stoker/gpu/internal/cuda"
	"github.com/stoker-ml/stoker/internal/sizing"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// tensorAlignment is that of the driver's own allocations, which DLPack asks for too.
const tensorAlignment = 256

// delivery is a batch on the device. All its tensors share one block.
type delivery struct {
	backend *backend
	outputs []tensor.Tensor
	size    int

	// The stream worker sets these before it ends the wait.
	block   *block
	err     error
	pending sync.WaitGroup

	// holders counts the stream worker and the caller. The last to let go recycles the block.
	holders atomic.Int32
	// seen is set once the caller has the block's address, and so may have queued work on it.
	seen       bool
	hostCopies []*[]byte
}

func newDelivery(b *backend, outputs []tensor.Tensor) *delivery {
	d := &delivery{backend: b, outputs: outputs}
	for _, t := range outputs {
		d.size += footprint(t)
	}
	d.pending.Add(1)
	d.holders.Store(2)
	return d
}

func byteSize(t tensor.Tensor) int { return t.Shape.Elements() * t.DType.Size() }

// footprint gives even an empty tensor an address of its own.
func footprint(t tensor.Tensor) int { return sizing.RoundUp(max(byteSize(t), 1), tensorAlignment) }

// place lays the tensors out in the block.
func (d *delivery) place() {
	pointer := d.block.memory.Pointer
	for i, t := range d.outputs {
		d.outputs[i].DevicePointer = pointer
		pointer += uint64(footprint(t))
	}
}

func (d *delivery) memory(output int) cuda.Memory {
	return cuda.Memory{Pointer: d.outputs[output].DevicePointer, Size: byteSize(d.outputs[output])}
}

// complete is the stream worker's last use of the delivery.
func (d *delivery) complete(err error) {
	d.err = err
	d.letGo()
	d.pending.Done()
}

// Wait returns when the device has finished, so the tensors are then ready on every stream.
func (d *delivery) Wait() ([]tensor.Tensor, error) {
	d.pending.Wait()
	if d.err != nil {
		return nil, d.err
	}
	d.seen = true
	return d.outputs, nil
}

func (d *delivery) Host(output int) ([]byte, error) {
	if _, err := d.Wait(); err != nil {
		return nil, err
	}
	b, memory := d.backend, d.memory(output)
	if d.hostCopies == nil {
		d.hostCopies = make([]*[]byte, len(d.outputs))
	}
	if d.hostCopies[output] == nil {
		host := b.hostCopies[output].take()
		*host = sizing.Resize(*host, memory.Size)
		if err := b.context.DoAside(func() error { return memory.Download(*host) }); err != nil {
			b.fail(err)
			return nil, b.failed()
		}
		d.hostCopies[output] = host
	}
	return *d.hostCopies[output], nil
}

// Release has no error to return, so a stream that the driver refuses fails the next batch.
func (d *delivery) Release(stream uintptr) {
	b := d.backend
	for output, host := range d.hostCopies {
		if host != nil {
			b.hostCopies[output].put(host)
		}
	}
	if d.seen {
		b.fail(b.context.Do(func() error { return cuda.Stream(stream).Record(d.block.released) }))
	}
	b.outputs.dismiss(d.size)
	d.letGo()
}

func (d *delivery) letGo() {
	if d.holders.Add(-1) == 0 && d.block != nil {
		d.backend.outputs.recycle(d.block)
	}
}
