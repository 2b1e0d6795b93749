package kernel

import (
	"math"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/sizing"
)

// maxWarpSide keeps columns, and the steps between them, exact in float32.
const maxWarpSide = 1 << 23

// warper locates a row of outputs once, and samples each plane from the records.
type warper struct {
	framed  pixel.Buffer
	records []int32
}

var warpers = [...]struct {
	recordVectors int
	locate        func(records []int32, u, uStep, v, vStep, w, wStep, width, height float32, stride int32)
	sample        func(dst, plane *byte, stride int, records []int32, fill int32)
}{
	1: {2, locate1, sample1},
	2: {4, locate2, sample2},
	4: {6, locate4, sample4},
}

// warp reports whether it did the work.
func (v *warper) warp(dst, source pixel.Image, w *primitive.Warp) bool {
	if !useAVX2 || max(dst.Width, source.Width, source.Height) > maxWarpSide || source.Stride*source.Height > math.MaxInt32/16 {
		return false
	}
	width, height, kernels := source.Width, source.Height, &warpers[w.Taps]
	if w.Taps > 1 {
		source = v.frame(source, w.Taps/2)
	}
	first := min(w.Taps/2, 1) * (source.Stride + 1) // the taps of offset -1 start at the frame's corner
	records := aligned(&v.records, sizing.RoundUp(dst.Width, lanes)*kernels.recordVectors)
	for y := range dst.Height {
		if m := &w.Steps; w.Stepped {
			locateStepped(records, m[1]*int32(y)+m[2], m[0], m[4]*int32(y)+m[5], m[3], int32(width), int32(height), int32(source.Stride))
		} else {
			m, y := &w.Matrix, float32(y)
			kernels.locate(records, float32(m[1]*y)+m[2], m[0], float32(m[4]*y)+m[5], m[3], float32(m[7]*y)+m[8], m[6],
				float32(width), float32(height), int32(source.Stride))
		}
		for channel := range source.Channels {
			kernels.sample(&dst.Pix[channel*dst.PlaneStride+y*dst.Stride], &source.Pix[channel*source.PlaneStride+first],
				source.Stride, records, int32(w.Fill[channel]))
		}
	}
	return true
}

// frame returns a copy of m that repeats its edges outwards, which spares the taps a clamp.
func (v *warper) frame(m pixel.Image, margin int) pixel.Image {
	framed := v.framed.Image(m.Width+2*margin, m.Height+2*margin, m.Channels)
	for channel := range m.Channels {
		for y := range framed.Height {
			row, levels := framed.Row(channel, y), m.Row(channel, min(max(y-margin, 0), m.Height-1))
			copy(row[margin:], levels)
			paint(row[:margin], levels[0])
			paint(row[margin+m.Width:], levels[m.Width-1])
		}
	}
	return framed
}
