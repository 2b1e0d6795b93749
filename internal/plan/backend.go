package plan

import (
	"errors"

	"github.com/stoker-ml/stoker/internal/kernel"
	"github.com/stoker-ml/stoker/internal/meter"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/spectral"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// Backend turns decoded windows into batches, on the CPU or on a GPU.
type Backend interface {
	// Device names where batches end up: "cpu" or "cuda:N".
	Device() string
	// Assemble starts a batch. The executor bounds how many are under way, so it never waits for room.
	Assemble(slots int) (Assembly, error)
	// Close frees what the back end holds, once every Assembly has been finished or discarded.
	// Deliveries stay valid until they are released.
	Close() error
}

// Device is a Backend with stream workers.
type Device interface {
	// Streams returns the number in use, and the most that the advisor may ask for.
	Streams() (count, most int)
	SetStreams(count int) error
	// Settle moves the calling goroutine, for the rest of its life, to the CPUs near the device.
	Settle()
	// Drain completes the batches in flight, and frees all memory but that of unreleased deliveries.
	// No Assembly may be under way from then until Resume.
	Drain() error
	// Resume undoes Drain, if need be, and forgets an earlier ErrNoRoom. No Assembly may be under way.
	Resume() error
	// Economize makes a drained device use less memory from now on, to suit a lower prefetch depth.
	Economize(prefetch int)
	Stats() *meter.GPU
}

// ErrNoRoom matches a Device's want of memory, which a lower prefetch depth may cure.
var ErrNoRoom = errors.New("no room on the device")

// BackendSpec is what a back end needs to know of a plan.
type BackendSpec struct {
	// Stores has an entry for each output. It is nil for an output that is not rendered from an image.
	Stores []*primitive.Store
	// Spectrograms is how many each row of each output has for an Analyst to make. It may be nil.
	Spectrograms []int
	BatchSize    int
	// Prefetch is the most batches that are between Assemble and the trainer at one time.
	Prefetch int
	// DeviceMemory caps what a Device allocates, unless it is 0.
	DeviceMemory int64
	// Workers is the size of this rank's pool. RanksOnCores is how many ranks share its cores, or 0 if they are its own.
	Workers, RanksOnCores int
	// PinsToCPU is true if some passes have the place OnCPU.
	PinsToCPU bool
}

// Assembly is a batch under construction. Workers call Canvas and Render at the same time, for different slots.
type Assembly interface {
	// Canvas returns memory to decode a window into: the worker's own buffer, or memory nearer to the device.
	Canvas(own *pixel.Buffer, width, height, channels int) pixel.Image
	// Render makes one image of an output by running passes, of which the first resamples, over source.
	// Image is slot*Views + view. All images of an output come to the same size, unless its Store is Ragged.
	// The caller may reuse its own memory afterwards.
	Render(scratch *kernel.Scratch, image, output int, source pixel.Image, passes []primitive.Pass)
	// Memory returns room for the arrays of an output that is not rendered. It lasts as long as the batch does.
	Memory(output, bytes int) []byte
	// Finish ends the assembly, and may return before the device has done its part. Row i of the batch is
	// slot rows[i]. Either rows ascend, or some rows repeat a slot that stays in its own row.
	// Each output has its DType and its Shape, and those that are neither rendered nor analyzed have their Data.
	// Finish takes over the slice, and Delivery.Wait returns it with every tensor's memory set.
	// A ragged output's images are padded below and to the right, up to its Shape.
	// Mixes is nil, or lists for each output the mixes to apply to its rows, in order.
	Finish(rows []int, outputs []tensor.Tensor, mixes [][]primitive.Mix) (Delivery, error)
	// Discard ends the assembly without a batch.
	Discard()
}

// Analyst is an Assembly that carries out the recipes of spectrograms itself.
type Analyst interface {
	// Analyze makes one of an output's spectrograms, which are numbered as Render's images are, and pads it with fill.
	// The caller may reuse its own memory afterwards.
	Analyze(scratch *spectral.Scratch, spectrogram, output int, recipe *spectral.Recipe, fill float32)
}

// Delivery is a finished batch. Its methods may be called from any goroutine, one at a time.
type Delivery interface {
	// Wait returns the outputs once their memory holds the batch.
	Wait() ([]tensor.Tensor, error)
	// Host returns an output's bytes in host memory, valid until Release.
	Host(output int) ([]byte, error)
	// Release recycles the memory, after the work already queued on the given CUDA stream. It is called once.
	Release(stream uintptr)
}
