//go:build linux && !nogpu

package gpu

import (
	"image"
	"structs"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// The types in this file mirror those in kernels/step.cuh and kernels/warp.cuh.
// Offsets count from the start of the batch's staging, unless they say otherwise.

type place uint32

const (
	inStaging place = iota
	inScratch
	inTensor
)

var elementCodes = map[tensor.DType]uint32{tensor.Uint8: 0, tensor.Float16: 1, tensor.BFloat16: 2, tensor.Float32: 3}

// work is what a step does with its source.
type work uint8

const (
	resampleRows work = iota
	blurRows
	// These three make a table for each plane.
	contrast
	equalize
	autocontrast
	// The rest are sweeps, which go on to apply touches, and may write to the tensor.
	read
	resampleColumns
	blurColumns
	warp
	sharpen
)

func (w work) kernel() kernelID {
	switch w {
	case resampleRows:
		return resampleRowsKernel
	case blurRows:
		return blurRowsKernel
	case contrast, equalize, autocontrast:
		return tabulateKernel
	default:
		return sweepKernel
	}
}

// effect is what a touch does to a pixel.
type effect uint32

const (
	lookUp        effect = iota // table
	lookUpScratch               // table, as an offset in the image's scratch memory
	saturate                    // factor
	turnHue                     // values[0]
	addNoise                    // box, key, factor and offset
	fillBox                     // box and values: levels, or the bits of elements
	randomize                   // box and key
)

type stagedTaps struct {
	_              structs.HostLayout
	first, weights uint64
	count          int32
}

type stagedWarp struct {
	_             structs.HostLayout
	taps, stepped uint32
	steps         [6]int32
	matrix        [9]float32
}

// region is an image on the device. Its offset is within its place.
type region struct {
	_                   structs.HostLayout
	offset, planeStride uint64
	stride              uint32
	width, height       int32
	place               place
}

func (r region) size() image.Point { return image.Pt(int(r.width), int(r.height)) }

func (r region) distanceTo(p image.Point) uint64 { return uint64(p.Y*int(r.stride) + p.X) }

type box struct {
	_                        structs.HostLayout
	left, top, right, bottom int32
}

func boxOf(r image.Rectangle) box {
	return box{left: int32(r.Min.X), top: int32(r.Min.Y), right: int32(r.Max.X), bottom: int32(r.Max.Y)}
}

// touch is a pass that needs no neighbours, and so rides along with a sweep.
type touch struct {
	_              structs.HostLayout
	key, table     uint64
	box            box
	values         [3]uint32
	factor, offset float32
	effect         effect
}

// step is one image's part in one launch.
type step struct {
	_              structs.HostLayout
	source, target region
	x, y           stagedTaps
	// scratch is where the image's scratch memory starts within the stream worker's.
	scratch, warp, touches      uint64
	levelTouches, storedTouches uint32
	image                       uint32 // in the tensor
	factor                      float32
	fill                        [pixel.MaxChannels]uint8
	work                        work
	pads                        bool
}

// stepJob is the argument of every kernel that carries out steps.
type stepJob struct {
	_                        structs.HostLayout
	staging, scratch, output uint64
	steps, table             uint64
	width, height, planes    int32
	element                  uint32
	interleaved, padding     uint32
}

func flag(set bool) uint32 {
	if set {
		return 1
	}
	return 0
}
