package codec

import "github.com/stoker-ml/stoker/internal/primitive"

// kernelSet holds the loops that have SIMD twins. Each dst is a part of an image from pixel.Layout.
type kernelSet struct {
	// gather takes every step'th byte of src, for a step of up to 8.
	gather func(dst, src []byte, step int)
	// luma mixes three rows of an image.
	luma func(dst, red, green, blue []byte)
	// transpose writes the columns of src as the rows of dst, whose size it takes.
	transpose func(dst, src plane, width, height int)
}

// plane is one channel of an image, from some corner on. With a negative stride, its rows run upwards.
type plane struct {
	pix           []byte
	start, stride int
}

func (p *plane) offset(x, y int) int { return p.start + y*p.stride + x }

func (p plane) from(x, y int) plane { return plane{p.pix, p.offset(x, y), p.stride} }

var portableKernels = kernelSet{gather: gather, luma: luma, transpose: transpose}

// kernels are the fastest that this processor runs.
var kernels = portableKernels

func gather(dst, src []byte, step int) {
	for x := range dst {
		dst[x] = src[x*step]
	}
}

func luma(dst, red, green, blue []byte) {
	for x := range dst {
		dst[x] = primitive.Luma(red[x], green[x], blue[x])
	}
}

func transpose(dst, src plane, width, height int) {
	for y := range height {
		row := dst.pix[dst.offset(0, y):][:width]
		for x := range row {
			row[x] = src.pix[src.offset(y, x)]
		}
	}
}
