//go:build linux && !nogpu

package gpu

import (
	"fmt"

	"github.com/stoker-ml/stoker/internal/kernel"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/sizing"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// maxElements bounds one image, since kernels count within it in 32 bits.
const maxElements = 1<<31 - 1

// assembly is a batch from its first sample until the device has copied its staging. Then it is reused.
type assembly struct {
	backend   *backend
	slots     int
	staging   staging
	programs  [][]program // for each image of each output
	compilers []compiler  // for each slot
	spectra   spectra

	// Finish sets the rest, for the stream worker.
	scheduler scheduler
	delivery  *delivery
	recipes   []recipe
}

func (a *assembly) reset(b *backend, slots int) {
	a.backend, a.slots = b, slots
	a.staging.reset()
	a.scheduler.staging, a.scheduler.maxScratch = &a.staging, b.maxScratch
	a.compilers = sizing.Resize(a.compilers, slots)
	a.spectra.reset(b.spec.Spectrograms, slots)
	a.programs, a.recipes = sizing.Resize(a.programs, len(b.spec.Stores)), sizing.Resize(a.recipes, len(b.spec.Stores))
	for output, store := range b.spec.Stores {
		a.recipes[output].reset()
		a.programs[output] = sizing.Resize(a.programs[output], slots*viewsOf(store))
		for i := range a.programs[output] {
			a.programs[output][i].size = extent{}
		}
	}
}

// viewsOf is the number of images in a row of an output.
func viewsOf(store *primitive.Store) int {
	if store == nil {
		return 0
	}
	return max(store.Views, 1)
}

func (a *assembly) Render(scratch *kernel.Scratch, image, output int, source pixel.Image, passes []primitive.Pass) {
	store, size, p := a.backend.spec.Stores[output], passes[len(passes)-1].Size(), &a.programs[output][image]
	*p = program{size: extent{size.X, size.Y, source.Channels}, steps: p.steps[:0]}
	a.backend.noteArea(output, area(size))
	staged, rest := a.handOver(scratch, source, passes)
	a.compilers[image/viewsOf(store)].compile(p, &a.staging, staged, rest, store.DType)
}

func (a *assembly) Memory(_, bytes int) []byte {
	_, memory := a.staging.reserve(bytes)
	return memory
}

func (a *assembly) Finish(rows []int, outputs []tensor.Tensor, mixes [][]primitive.Mix) (plan.Delivery, error) {
	b, d := a.backend, newDelivery(a.backend, outputs)
	err := a.stageOutputs(rows, outputs, mixes)
	if err == nil {
		err = b.outputs.admit(d.size)
	}
	if err != nil {
		a.Discard()
		return nil, b.blame(err)
	}
	a.delivery = d
	b.inFlight.Add(1)
	b.queue <- a
	return d, nil
}

func (a *assembly) stageOutputs(rows []int, outputs []tensor.Tensor, mixes [][]primitive.Mix) error {
	for output, t := range outputs {
		outputs[output].Data = nil
		r, store := &a.recipes[output], a.backend.spec.Stores[output]
		if a.spectra.has(output) && byteSize(t) > 0 {
			if err := a.stageSpectra(r, rows, output, t); err != nil {
				return err
			}
			continue
		}
		if store == nil || byteSize(t) == 0 {
			r.offset = a.staging.adopt(t.Data[:byteSize(t)])
			continue
		}
		size, err := a.gatherPrograms(rows, output, t)
		if err != nil {
			return err
		}
		a.scheduler.schedule(r, size, store)
		if mixes == nil {
			continue
		}
		for i := range mixes[output] {
			mix := &mixes[output][i]
			if len(mix.Partners) != len(a.scheduler.programs) || store.DType == tensor.Uint8 {
				return fmt.Errorf("a mix of %d rows does not suit output %d, which is %s %s", len(mix.Partners), output, t.DType, t.Shape)
			}
			r.mixes = append(r.mixes, a.scheduler.stageMix(mix, size, store))
		}
	}
	return nil
}

// gatherPrograms gives the scheduler an output's images, and returns the size of each in the tensor.
// It checks that, because a kernel that writes out of bounds would ruin the trainer's context too.
func (a *assembly) gatherPrograms(rows []int, output int, t tensor.Tensor) (extent, error) {
	store, s := a.backend.spec.Stores[output], &a.scheduler
	views := viewsOf(store)
	size := a.programs[output][rows[0]*views].size
	if store.Ragged {
		size.width, size.height = paddedSize(t.Shape, store)
	}
	if size.width*size.height*size.planes > maxElements {
		return size, fmt.Errorf("the images of output %d are %d x %d, which is too large for a GPU", output, size.width, size.height)
	}
	fills := size.width*size.height*size.planes*store.DType.Size()*len(rows)*views == byteSize(t)
	s.programs = s.programs[:0]
	for _, slot := range rows {
		for view := range views {
			p := &a.programs[output][slot*views+view]
			within := p.size.planes == size.planes && p.size.width <= size.width && p.size.height <= size.height
			if !fills || !within || !store.Ragged && p.size != size {
				return size, fmt.Errorf("slot %d of output %d was not rendered at the size of the batch", slot, output)
			}
			s.programs = append(s.programs, p)
		}
	}
	return size, nil
}

// paddedSize finds an image's size in a batch's shape. A mask has no dimension for channels.
func paddedSize(shape tensor.Shape, store *primitive.Store) (width, height int) {
	if shape = shape[1:]; store.Views > 1 {
		shape = shape[1:]
	}
	if store.Layout == primitive.HWC && len(shape) > 2 {
		shape = shape[:len(shape)-1]
	}
	return shape[len(shape)-1], shape[len(shape)-2]
}

func (a *assembly) Discard() {
	a.delivery = nil
	a.backend.assemblies.put(a)
}
