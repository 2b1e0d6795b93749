//go:build linux && !nogpu

package gpu

import (
	"bytes"
	"image"
	"slices"

	"github.com/stoker-ml/stoker/internal/kernel"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// These bound pinned memory and the traffic on the bus. Past them the CPU resamples, to the same bytes.
const (
	// maxShrink is the most that one window may have of pixels for each of its output's.
	maxShrink = 8
	// meanShrink is the same for the whole of a batch that stages more than smallBatch bytes.
	meanShrink = 4
	smallBatch = 8 << 20
)

// assembly is a batch from its first sample until the device has copied its staging. Then it is reused.
type assembly struct {
	backend *backend
	slots   int
	staging staging
	// rendered has an entry for each slot of each output.
	rendered [][]rendered
	// taps is each slot's scratch memory.
	taps []primitive.Taps

	// Finish sets the rest, for the stream worker.
	delivery *delivery
	recipes  []recipe
	samples  []stagedSample
}

type rendered struct {
	data []byte
	size extent
}

// recipe says how the device makes an output: by a job if that has rows, or else by a copy from the staging.
type recipe struct {
	job    renderJob
	offset int
}

func (a *assembly) reset(b *backend, slots int) {
	a.backend, a.slots = b, slots
	a.staging.reset()
	a.rendered = zeroed(a.rendered, len(b.spec.Stores))
	for output, store := range b.spec.Stores {
		if store != nil {
			a.rendered[output] = make([]rendered, slots*max(store.Views, 1))
		}
	}
	a.taps = slices.Grow(a.taps[:0], slots)[:slots]
	a.recipes = zeroed(a.recipes, len(b.spec.Stores))
}

func (a *assembly) Canvas(own *pixel.Buffer, width, height, channels int) pixel.Image {
	size, outputArea := pixel.Size(width, height, channels), int(a.backend.outputArea.Load())
	if width*height > maxShrink*outputArea || a.staging.size()+size > min(len(a.staging.pinned), a.budget(outputArea*channels)) {
		return own.Image(width, height, channels)
	}
	_, memory := a.staging.reserve(size)
	return pixel.Layout(memory, width, height, channels)
}

// budget is how many bytes of windows to stage, for outputs of the given size.
func (a *assembly) budget(outputSize int) int { return max(meanShrink*outputSize*a.slots, smallBatch) }

func (a *assembly) Render(scratch *kernel.Scratch, index, output int, source pixel.Image, passes []primitive.Pass) {
	store, size := a.backend.spec.Stores[output], passes[len(passes)-1].Size()
	data := make([]byte, size.X*size.Y*source.Channels*store.DType.Size())
	scratch.Render(data, source, passes, store)
	a.rendered[output][index] = rendered{data, extent{size.X, size.Y, source.Channels}}
}

func (a *assembly) Finish(rows []int, outputs []tensor.Tensor, mixes [][]primitive.Mix) (plan.Delivery, error) {
	b, d := a.backend, newDelivery(a.backend, outputs)
	a.staging.reserve(1)
	for output, t := range outputs {
		data := t.Data
		if store := b.spec.Stores[output]; store != nil && byteSize(t) > 0 {
			data = a.collate(rows, output, t)
			for i := 0; mixes != nil && i < len(mixes[output]); i++ {
				size := a.rendered[output][rows[0]].size
				new(kernel.Scratch).Mix(data, image.Pt(size.width, size.height), size.planes, store, &mixes[output][i], 0, 1)
			}
		}
		a.recipes[output].offset, outputs[output].Data = int(add(&a.staging, data[:byteSize(t)])), nil
	}
	if err := b.outputs.admit(d.size); err != nil {
		a.Discard()
		return nil, b.blame(err)
	}
	a.delivery = d
	b.queue <- a
	return d, nil
}

func (a *assembly) collate(rows []int, output int, t tensor.Tensor) []byte {
	store := a.backend.spec.Stores[output]
	views, element := max(store.Views, 1), store.DType.Size()
	data := bytes.Repeat(tensor.Bytes([]uint32{store.Padding})[:element], byteSize(t)/element)
	shape := t.Shape[1+min(store.Views, 1):]
	for i := range len(rows) * views {
		r, to := a.rendered[output][rows[i/views]*views+i%views], data[i*len(data)/len(rows)/views:]
		if !store.Ragged {
			copy(to, r.data)
			continue
		}
		height, width, pixelSize := shape[len(shape)-2], shape[len(shape)-1], element
		if store.Layout == primitive.HWC {
			height, width, pixelSize = shape[0], shape[1], element*r.size.planes
		}
		for line, n := 0, r.size.width*pixelSize; line*n < len(r.data); line++ {
			copy(to[(line/r.size.height*height+line%r.size.height)*width*pixelSize:], r.data[line*n:][:n])
		}
	}
	return data
}

func (a *assembly) Discard() {
	a.delivery = nil
	a.backend.assemblies.put(a)
}

// zeroed returns n zero items, in the memory of s if they fit.
func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}
