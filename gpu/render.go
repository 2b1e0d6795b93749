//go:build linux && !nogpu

package gpu

import (
	"structs"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
)

// These two structs mirror those in kernels/render.cuh. Offsets count from the start of the batch's staging.

type stagedSample struct {
	_                           structs.HostLayout
	pixels, stride, planeStride uint64
	x, y                        stagedTaps
	fill                        [pixel.MaxChannels]uint8
}

type renderJob struct {
	_                           structs.HostLayout
	staging, output             uint64
	samples, table              uint64
	pixelStep, planeStep        uint64
	rows, width, height, planes uint32
	elementSize                 uint32
}

// stageRender describes the making of an output from direct programs, all but its device addresses.
func (s *scheduler) stageRender(size extent, store *primitive.Store) renderJob {
	s.samples = s.samples[:0]
	for _, p := range s.programs {
		source, last := &p.steps[0].source, &p.steps[len(p.steps)-1]
		s.samples = append(s.samples, stagedSample{
			pixels: source.offset, stride: uint64(source.stride), planeStride: source.planeStride, x: last.x, y: last.y, fill: last.fill,
		})
	}
	job := renderJob{
		samples: add(s.staging, s.samples), table: add(s.staging, store.Table),
		pixelStep: 1, planeStep: uint64(size.width * size.height),
		rows: uint32(len(s.samples)), width: uint32(size.width), height: uint32(size.height), planes: uint32(size.planes),
		elementSize: uint32(store.DType.Size()),
	}
	if store.Layout == primitive.HWC {
		job.pixelStep, job.planeStep = uint64(size.planes), 1
	}
	return job
}
