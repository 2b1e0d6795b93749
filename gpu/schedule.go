//go:build linux && !nogpu

package gpu

import (
	"image"
	"slices"

	"github.com/stoker-ml/stoker/gpu/internal/cuda"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/sizing"
)

// A thread of resampleRows makes a strip of pixels below one another. Those of other steps make a quad, side by side.
const (
	stripHeight = 8
	quadWidth   = 4
)

// recipe says how the device makes an output: by launches if there are any, or else by a copy from the staging. Mixes follow.
type recipe struct {
	job      stepJob
	launches []launch
	scratch  int // bytes

	// An output of spectrograms has a grid for each kernel that makes them, and no launches.
	spectrum        spectrumJob
	analyze, finish cuda.Grid

	offset int
	mixes  []mixJob
}

func (r *recipe) reset() { *r = recipe{launches: r.launches[:0], mixes: r.mixes[:0]} }

// launch runs one kernel for all the images that need it next.
type launch struct {
	kernel kernelID
	grid   cuda.Grid
	steps  uint64 // their offset
}

// scheduler turns an output's programs into a recipe. It keeps its memory from one batch to the next.
type scheduler struct {
	staging    *staging
	maxScratch int
	programs   []*program // for each image of the tensor

	wave   []progress
	steps  []step
	pairer pairer
}

// progress is what an image has left to do.
type progress struct {
	steps   []step
	image   uint32
	scratch uint64
}

// schedule takes the images in waves, each of which fits in the scratch memory and in a grid.
func (s *scheduler) schedule(r *recipe, size extent, store *primitive.Store) {
	r.job = stepJob{
		table: add(s.staging, store.Table), width: int32(size.width), height: int32(size.height), planes: int32(size.planes),
		element: elementCodes[store.DType], interleaved: flag(store.Layout == primitive.HWC), padding: store.Padding,
	}
	used := 0
	for i, p := range s.programs {
		if used+p.scratch > s.maxScratch || len(s.wave) == cuda.MaxGridHeight {
			s.launchWave(r)
			used = 0
		}
		s.wave = append(s.wave, progress{p.steps, uint32(i), uint64(used)})
		used += p.scratch
		r.scratch = max(r.scratch, used)
	}
	s.launchWave(r)
}

// launchWave offers each kernel in turn, until no image has a step left.
func (s *scheduler) launchWave(r *recipe) {
	for kernel := kernelID(0); len(s.wave) > 0; kernel = (kernel + 1) % stepKernels {
		s.steps = s.steps[:0]
		for i := range s.wave {
			if p := &s.wave[i]; p.steps[0].work.kernel() == kernel {
				next := p.steps[0]
				next.image, next.scratch = p.image, p.scratch
				s.steps, p.steps = append(s.steps, next), p.steps[1:]
			}
		}
		if len(s.steps) > 0 {
			r.launches = append(r.launches, launch{kernel, r.job.grid(kernel, s.steps), add(s.staging, s.steps)})
			s.wave = slices.DeleteFunc(s.wave, func(p progress) bool { return len(p.steps) == 0 })
		}
	}
}

// grid has enough threads for the largest of the steps.
func (j *stepJob) grid(kernel kernelID, steps []step) cuda.Grid {
	if kernel == tabulateKernel {
		return cuda.Grid{X: 1, Y: len(steps), Z: 1, Threads: tablesSize}
	}
	threads := 0
	for i := range steps {
		size := steps[i].target.size()
		if steps[i].target.place == inTensor {
			size = image.Pt(int(j.width), int(j.height))
		}
		if kernel == resampleRowsKernel {
			threads = max(threads, size.X*sizing.CeilDiv(size.Y, stripHeight))
		} else {
			threads = max(threads, sizing.CeilDiv(size.X, quadWidth)*size.Y)
		}
	}
	grid := gridOf(threads, len(steps))
	grid.Z = sizing.CeilDiv(int(j.planes), 3)
	return grid
}
