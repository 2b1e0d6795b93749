package kernel

import (
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

const (
	lanes  = 8  // dwords in a vector
	window = 16 // bytes that one shuffle can choose among

	nearRows = 4
	farRows  = lanes
)

// across is the horizontal pass. It has two forms.
//
// Near: where the taps of every four outputs lie within a window, shuffles fetch them.
//
// Far: at larger ratios, eight rows are transposed, so that a vector holds a quad of neighbouring
// pixels from each. All its lanes then share their weights, however many there are.
type across struct {
	blockRows int // how many rows one call of mix takes
	groups    int // vectors in an output row
	terms     int // taps, or quads of them, in each sum
	clamp     bool
	table     []int32
	rows      [farRows]int

	quads, sums                        []int32
	tableMemory, quadMemory, sumMemory []int32
}

func (a *across) prepare(x *primitive.Taps, sourceWidth int, clamp bool) {
	a.groups, a.clamp = (len(x.First)+lanes-1)/lanes, clamp
	if x.Count > window || !a.prepareNear(x) {
		a.prepareFar(x, sourceWidth)
	}
}

// prepareNear lays out, for each group, a vector that starts with the offsets of its two windows, the shuffle
// for its first tap, and a vector of weights for each tap. It fails if the taps do not fit.
func (a *across) prepareNear(x *primitive.Taps) bool {
	const spareBytes = 0x80808000 - 1<<32 // a shuffle zeroes the upper bytes of the dword
	count, last := x.Count, len(x.First)-1
	a.blockRows, a.terms = nearRows, count
	a.table = aligned(&a.tableMemory, a.groups*(2+count)*lanes)
	for i := 0; i < a.groups*lanes; i += 4 {
		i0, i1, i2, i3 := min(i, last), min(i+1, last), min(i+2, last), min(i+3, last)
		f0, f1, f2, f3 := x.First[i0], x.First[i1], x.First[i2], x.First[i3]
		offset := min(f0, f1, f2, f3)
		if int(max(f0, f1, f2, f3)-offset)+count > window {
			return false
		}
		entry := a.table[i/lanes*(2+count)*lanes+i%lanes:]
		entry[0] = offset
		base := spareBytes - offset
		*(*[4]int32)(entry[lanes:]) = [4]int32{base + f0, base + f1, base + f2, base + f3}
		w0, w1, w2, w3 := x.Weights[i0*count:][:count], x.Weights[i1*count:][:count], x.Weights[i2*count:][:count], x.Weights[i3*count:][:count]
		for k := range count {
			weights := entry[(2+k)*lanes:][:4]
			weights[0], weights[1], weights[2], weights[3] = w0[k], w1[k], w2[k], w3[k]
		}
	}
	return true
}

// prepareFar lays out, for each output, the offset of its first quad and then three dwords for each quad: the low
// words of the even pixels' weights, those of the odd pixels', and the remaining high byte of all four.
func (a *across) prepareFar(x *primitive.Taps, sourceWidth int) {
	a.blockRows, a.terms = farRows, 0
	for _, first := range x.First {
		a.terms = max(a.terms, (int(first)%4+x.Count+3)/4)
	}
	size := 1 + 3*a.terms
	a.table = aligned(&a.tableMemory, a.groups*lanes*size)
	clear(a.table)
	for i, first := range x.First {
		entry := a.table[i*size:][:size]
		entry[0] = first / 4 * lanes * 4
		for k, weight := range x.Weights[i*x.Count:][:x.Count] {
			at := uint(first)%4 + uint(k)
			quad, place := entry[1+at/4*3:][:3], at%4
			high := (weight - int32(int16(weight))) >> 16
			quad[place%2] |= weight & 0xffff << (place / 2 * 16)
			quad[2] |= high & 0xff << (place * 8)
		}
	}
	a.quads = aligned(&a.quadMemory, (sourceWidth/4+lanes+a.terms)*lanes)
	a.sums = aligned(&a.sumMemory, a.groups*lanes*lanes)
}

// mix filters a block of rows, from top on, into dst. The last row stands in for any below it.
func (a *across) mix(dst []int32, stride int, source *pixel.Image, channel, top int) {
	const vectorBytes = 4 * lanes
	plane := &source.Pix[channel*source.PlaneStride]
	for i := range a.blockRows {
		a.rows[i] = min(top+i, source.Height-1) * source.Stride
	}
	if a.blockRows == nearRows {
		mixNear(&dst[0], stride, plane, &a.rows, a.table, a.terms, a.clamp)
		return
	}
	transpose(&a.quads[0], lanes, lanes*lanes, plane, &a.rows, vectorBytes, (source.Width+vectorBytes-1)/vectorBytes)
	mixFar(a.sums, &a.quads[0], &a.table[0], a.terms)
	for i := range a.rows {
		a.rows[i] = i * vectorBytes
	}
	transpose(&dst[0], stride, lanes, &tensor.Bytes(a.sums)[0], &a.rows, lanes*vectorBytes, a.groups)
}
