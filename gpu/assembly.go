//go:build linux && !nogpu

package gpu

import (
	"fmt"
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
	rendered []rendered
	// taps is each slot's scratch memory.
	taps []primitive.Taps

	// Finish sets the rest, for the stream worker.
	delivery *delivery
	recipes  []recipe
	samples  []stagedSample
}

type rendered struct {
	sample stagedSample
	size   extent
}

// recipe says how the device makes an output: by a job if that has rows, or else by a copy from the staging.
type recipe struct {
	job    renderJob
	offset int
}

func (a *assembly) reset(b *backend, slots int) {
	a.backend, a.slots = b, slots
	a.staging.reset()
	a.rendered = zeroed(a.rendered, slots*len(b.spec.Stores))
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

func (a *assembly) Render(scratch *kernel.Scratch, slot, output int, source pixel.Image, passes []primitive.Resample) {
	source, pass := a.reduce(scratch, source, passes)
	offset, staged := a.staging.locate(source.Pix)
	if !staged {
		reach := pass.Reach()
		offset, source = a.copyIn(source.Crop(reach))
		pass.Rebase(reach.Min)
	}
	a.rendered[output*a.slots+slot] = rendered{
		sample: stageSample(&a.staging, &a.taps[slot], offset, source, &pass),
		size:   extent{pass.X.Length, pass.Y.Length, source.Channels},
	}
}

// reduce does the CPU's share of the passes, and returns the one pass that is left for the device.
func (a *assembly) reduce(scratch *kernel.Scratch, source pixel.Image, passes []primitive.Resample) (pixel.Image, primitive.Resample) {
	last := len(passes) - 1
	pass := passes[last]
	reach := pass.Reach()
	windowArea, outputArea := reach.Dx()*reach.Dy(), pass.X.Length*pass.Y.Length
	if last > 0 {
		source = scratch.Resample(source, passes[:last])
	} else if int64(outputArea) > a.backend.outputArea.Load() {
		a.backend.outputArea.Store(int64(outputArea)) // a later sample makes up for a lost race
	}

	_, staged := a.staging.locate(source.Pix)
	fits := staged || a.staging.size()+windowArea*source.Channels <= a.budget(outputArea*source.Channels)
	if windowArea <= outputArea || fits && windowArea <= maxShrink*outputArea {
		return source, pass
	}
	return scratch.Resample(source, passes[last:]), primitive.Identity(pass.X.Length, pass.Y.Length)
}

func (a *assembly) copyIn(source pixel.Image) (offset int, staged pixel.Image) {
	offset, memory := a.staging.reserve(pixel.Size(source.Width, source.Height, source.Channels))
	staged = pixel.Layout(memory, source.Width, source.Height, source.Channels)
	for channel := range source.Channels {
		for y := range source.Height {
			copy(staged.Row(channel, y), source.Row(channel, y))
		}
	}
	return offset, staged
}

func (a *assembly) Finish(rows []int, outputs []tensor.Tensor) (plan.Delivery, error) {
	b, d := a.backend, newDelivery(a.backend, outputs)
	err := a.stageOutputs(rows, outputs)
	if err == nil {
		err = b.outputs.admit(d.size)
	}
	if err != nil {
		a.Discard()
		return nil, b.blame(err)
	}
	a.delivery = d
	b.queue <- a
	return d, nil
}

func (a *assembly) stageOutputs(rows []int, outputs []tensor.Tensor) (err error) {
	for output, t := range outputs {
		switch size := byteSize(t); {
		case a.backend.spec.Stores[output] == nil:
			a.recipes[output].offset = int(add(&a.staging, t.Data[:size]))
		case size > 0:
			if a.recipes[output].job, err = a.stageRows(rows, output, size); err != nil {
				return err
			}
		}
		outputs[output].Data = nil
	}
	return nil
}

// stageRows checks the sizes first, because a kernel that writes out of bounds would ruin the trainer's context too.
func (a *assembly) stageRows(rows []int, output, tensorSize int) (renderJob, error) {
	store, slots := a.backend.spec.Stores[output], a.rendered[output*a.slots:][:a.slots]
	size := slots[rows[0]].size
	rowSize := size.width * size.height * size.planes * store.DType.Size()
	a.samples = a.samples[:0]
	for _, slot := range rows {
		if slots[slot].size != size || rowSize*len(rows) != tensorSize {
			return renderJob{}, fmt.Errorf("slot %d of output %d was not rendered at the size of the batch", slot, output)
		}
		a.samples = append(a.samples, slots[slot].sample)
	}
	return stageJob(&a.staging, a.samples, size, store), nil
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
