package kernel

import (
	"slices"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/sizing"
	"github.com/stoker-ml/stoker/internal/tensor"
)

const (
	lanes       = 8 // dwords in a vector
	vectorBytes = 4 * lanes
	window      = 16 // bytes that one shuffle can choose among

	nearRows = 4
	farRows  = lanes
)

// across is the horizontal pass. It has two forms.
//
// Near: where the taps of every eight or four outputs lie within a window, shuffles fetch them.
//
// Far: at larger ratios, eight rows are transposed, so that a vector holds a quad of neighbouring
// pixels from each. All its lanes then share their weights, however many there are.
type across struct {
	blockRows int // how many rows one call of mix takes
	groups    int // vectors in an output row
	count     int // taps in each sum
	clamp     bool
	table     []int32
	rows      [farRows]int

	quads, sums                        []int32
	tableMemory, quadMemory, sumMemory []int32
}

func (a *across) prepare(x *primitive.Taps, sourceWidth int, clamp bool) {
	a.groups, a.count, a.clamp = sizing.CeilDiv(len(x.First), lanes), x.Count, clamp
	if !a.prepareNear(x, lanes) && !a.prepareNear(x, lanes/2) {
		a.prepareFar(x, sourceWidth)
	}
}

// prepareNear lays out, for each group, a vector whose halves start with the offsets of their windows, the shuffle that fetches
// the first pair of taps, and a vector of weights for each tap. It fails if a window cannot serve that many outputs.
func (a *across) prepareNear(x *primitive.Taps, outputs int) bool {
	const firstPair = 0x80_01_80_00 - 1<<32 // two neighbouring bytes, as words
	count := x.Count
	a.blockRows = nearRows
	a.table = aligned(&a.tableMemory, a.groups*(2+count)*lanes)
	for i := 0; i < len(x.First); i += outputs {
		sharing := x.First[i:min(i+outputs, len(x.First))]
		offset := slices.Min(sharing)
		entry := a.table[i/lanes*(2+count)*lanes:]
		entry[i%lanes], entry[lanes/2] = offset, offset // the upper half follows the lower until it has its own
		entry = entry[lanes+i%lanes:]
		for lane, first := range sharing {
			if int(first-offset)+count > window {
				return false
			}
			entry[lane] = firstPair + (first-offset)*0x1_0001
			pairWeights(entry[lanes+lane:], x.Weights[(i+lane)*count:][:count])
		}
	}
	return true
}

// pairWeights writes weights a vector apart, each pair in a form that needs only one shuffle. With pixels p and q as
// the words of a dword, VPMADDWD applies the low words of the weights, and VPMULLD by a<<16 + b gives
// (a*p + b*q)<<16 + b*p. The stray b*p is taken out of p's weight beforehand.
func pairWeights(dst, weights []int32) {
	for k := 1; k < len(weights); k += 2 {
		lowQ, b := split(weights[k])
		lowP, a := split(weights[k-1] - b)
		dst[(k-1)*lanes], dst[k*lanes] = lowQ<<16|lowP&0xffff, a<<16+b
	}
	if k := len(weights) - 1; k%2 == 0 {
		dst[k*lanes] = weights[k]
	}
}

// split returns the signed words for which weight is high<<16 + low.
func split(weight int32) (low, high int32) {
	low = int32(int16(weight))
	return low, (weight - low) >> 16
}

// prepareFar lays out, for each output, the offsets at which its quads start and end, and then three dwords for each quad:
// the low words of the even pixels' weights, those of the odd pixels', and the remaining high byte of all four.
func (a *across) prepareFar(x *primitive.Taps, sourceWidth int) {
	a.blockRows = farRows
	a.table = aligned(&a.tableMemory, a.groups*lanes*(2+3*(x.Count/4+2)))
	clear(a.table)
	entry := a.table
	for i := range a.groups * lanes {
		i = min(i, len(x.First)-1)
		first, weights := int(x.First[i]), x.Weights[i*x.Count:][:x.Count]
		quads := (first%4 + x.Count + 3) / 4
		entry[0], entry[1] = int32(first/4*vectorBytes), int32((first/4+quads)*vectorBytes)
		for k, weight := range weights {
			at := uint(first%4 + k)
			quad, place := entry[2+at/4*3:][:3], at%4
			low, high := split(weight)
			quad[place%2] |= low & 0xffff << (place / 2 * 16)
			quad[2] |= high & 0xff << (place * 8)
		}
		entry = entry[2+3*quads:]
	}
	a.quads = aligned(&a.quadMemory, (sourceWidth/4+lanes)*lanes)
	a.sums = aligned(&a.sumMemory, a.groups*lanes*lanes)
}

// mix filters a block of rows, from top on, into dst. The last row stands in for any below it.
func (a *across) mix(dst []int32, stride int, source *pixel.Image, channel, top int) {
	plane := &source.Pix[channel*source.PlaneStride]
	for i := range a.blockRows {
		a.rows[i] = min(top+i, source.Height-1) * source.Stride
	}
	if a.blockRows == nearRows {
		mixNear(&dst[0], stride, plane, &a.rows, a.table, a.count, a.clamp)
		return
	}
	transpose(&a.quads[0], lanes, lanes*lanes, plane, &a.rows, vectorBytes, sizing.CeilDiv(source.Width, vectorBytes))
	nextBlock := &source.Row(channel, min(top+farRows, source.Height-1))[0]
	mixFar(a.sums, &a.quads[0], &a.table[0], nextBlock, min(source.Stride/a.groups, 2*cacheLine))
	for i := range a.rows {
		a.rows[i] = i * vectorBytes
	}
	transpose(&dst[0], stride, lanes, &tensor.Bytes(a.sums)[0], &a.rows, lanes*vectorBytes, a.groups)
}
