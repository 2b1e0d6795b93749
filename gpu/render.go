//go:build linux && !nogpu

package gpu

import (
	_ "embed"
	"structs"
	"unsafe"

	"github.com/stoker-ml/stoker/gpu/internal/cuda"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
)

//go:embed kernels/render.ptx
var renderPTX string

const renderThreads = 256

// These three structs mirror those in kernels/render.cu. Offsets count from the start of the batch's staging.

type stagedTaps struct {
	_              structs.HostLayout
	first, weights uint64
	count          int32
}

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

// extent is the size of a rendered image.
type extent struct{ width, height, planes int }

// stageSample describes a pass over source, whose pixels are staged at offset.
func stageSample(s *staging, taps *primitive.Taps, offset int, source pixel.Image, pass *primitive.Resample) stagedSample {
	stageAxis := func(axis primitive.Axis) stagedTaps {
		taps.Build(axis, pass.Filter, pass.Border)
		return stagedTaps{first: add(s, taps.First), weights: add(s, taps.Weights), count: int32(taps.Count)}
	}
	return stagedSample{
		pixels: uint64(offset), stride: uint64(source.Stride), planeStride: uint64(source.PlaneStride),
		x: stageAxis(pass.X), y: stageAxis(pass.Y), fill: pass.Fill,
	}
}

// stageJob describes the making of one output, all but its device addresses.
func stageJob(s *staging, samples []stagedSample, size extent, store *primitive.Store) renderJob {
	job := renderJob{
		samples: add(s, samples), table: add(s, store.Table),
		pixelStep: 1, planeStep: uint64(size.width * size.height),
		rows: uint32(len(samples)), width: uint32(size.width), height: uint32(size.height), planes: uint32(size.planes),
		elementSize: uint32(store.DType.Size()),
	}
	if store.Layout == primitive.HWC {
		job.pixelStep, job.planeStep = uint64(size.planes), 1
	}
	return job
}

func (j *renderJob) launch(render cuda.Kernel, stream cuda.Stream, staging, output cuda.Memory) error {
	j.staging, j.output = staging.Pointer, output.Pointer
	blocks := (int(j.width)*int(j.height) + renderThreads - 1) / renderThreads
	return render.Launch(stream, blocks, min(int(j.rows), cuda.MaxGridHeight), renderThreads, unsafe.Pointer(j))
}
