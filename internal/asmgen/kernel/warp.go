package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	stepBits     = 16 // primitive.StepBits
	warpBits     = 14 // primitive.WarpWeightBits
	warpRowShift = 7
)

// A warp first locates a row of outputs, and then samples each plane. Between the two, every eight outputs have
// a record, with vectors at these offsets. One tap needs no weights.
const (
	offsetsAt = 0 * vector // of the first tap in a plane, or 0
	insideAt  = 1 * vector
	weightsAt = 2 * vector // pairs of words: those across, and then those down
)

func recordSize(taps int) int { return (2 + taps&^1) * vector }

func columns() VecVirtual { return load(constant("columns", 0, 1, 2, 3, 4, 5, 6, 7)) }

func storeOffsets(record Register, x, y, stride, inside VecVirtual) {
	VMOVDQU(op(VPAND, inside, op(VPADDD, x, op(VPMULLD, stride, y))), at(record, offsetsAt))
	VMOVDQU(inside, at(record, insideAt))
}

func locateStepped() {
	function("locateStepped", "func(records []int32, u, uStep, v, vStep, width, height, stride int32)",
		"writes the records of a row that starts at (u, v).")
	record, end := slice("records", 4)
	var points, steps, limits [2]VecVirtual
	for i, name := range []string{"u", "v"} {
		step := broadcast(inMemory(name + "Step"))
		points[i], steps[i] = op(VPADDD, broadcast(inMemory(name)), op(VPMULLD, columns(), step)), op(VPSLLD, U8(3), step)
	}
	limits[0], limits[1] = broadcast(inMemory("width")), broadcast(inMemory("height"))
	stride := broadcast(inMemory("stride"))

	next := here("outputs")
	x, y := op(VPSRAD, U8(stepBits), points[0]), op(VPSRAD, U8(stepBits), points[1])
	negative := op(VPSRAD, U8(31), op(VPOR, x, y))
	storeOffsets(record, x, y, stride, op(VPANDN, op(VPAND, op(VPCMPGTD, x, limits[0]), op(VPCMPGTD, y, limits[1])), negative))
	for i, point := range points {
		VPADDD(steps[i], point, point)
	}
	repeat(next, record, recordSize(1), end)
	leave()
}

func locateProjected(taps int) {
	function(fmt.Sprint("locate", taps), "func(records []int32, u, uStep, v, vStep, w, wStep, width, height float32, stride int32)",
		"writes the records of a row that starts at (u/w, v/w). Offsets are those of the pixel at or before each point.")
	record, end := slice("records", 4)
	column, stride := op(VCVTDQ2PS, columns()), broadcast(inMemory("stride"))
	project := func(name string) VecVirtual {
		return op(VADDPS, broadcast(inMemory(name)), op(VMULPS, broadcast(inMemory(name+"Step")), column))
	}
	within := func(point VecVirtual, limit string) VecVirtual {
		return op(VANDPS, op(VCMPPS, atLeast, floats(0), point), op(VCMPPS, less, broadcast(inMemory(limit)), point))
	}

	next := here("outputs")
	depth := project("w")
	u, v := op(VDIVPS, depth, project("u")), op(VDIVPS, depth, project("v"))
	inside := op(VANDPS, within(u, "width"), within(v, "height"))
	if taps > 1 {
		u = storeWeights(u, taps, at(record, weightsAt))
		v = storeWeights(v, taps, at(record, weightsAt+taps/2*vector))
	}
	storeOffsets(record, op(VCVTTPS2DQ, u), op(VCVTTPS2DQ, v), stride, inside)
	VADDPS(floats(lanes), column, column)
	repeat(next, record, recordSize(taps), end)
	leave()
}

// storeWeights is the twin of tapsAround. It returns the pixel whose centre lies at or before the point.
func storeWeights(point VecVirtual, taps int, dst Mem) VecVirtual {
	const down = U8(1)
	point = op(VSUBPS, floats(0.5), point)
	left := op(VROUNDPS, down, point)
	t := op(VCVTTPS2DQ, op(VMULPS, floats(1<<warpBits), op(VSUBPS, left, point)))
	rest := op(VPSUBD, t, load(dwords(1<<warpBits)))
	weights := []VecVirtual{rest, t}
	if taps == 4 {
		lobes := op(VPSRLD, U8(warpBits), op(VPMADDWD, rest, t))
		after := op(VPSRLD, U8(warpBits), op(VPMADDWD, lobes, t))
		before := op(VPSUBD, after, lobes)
		weights = []VecVirtual{op(VPSUBD, lobes, after), op(VPADDD, before, rest), op(VPADDD, after, t), op(VPSUBD, after, zeros())}
	}
	for i := 0; i < taps; i += 2 {
		VMOVDQU(pairUp(weights[i], op(VPSLLD, U8(16), weights[i+1])), dst.Offset(i/2*vector))
	}
	return left
}

// pairUp takes the low words of low and the high words of high.
func pairUp(low, high VecVirtual) VecVirtual { return op(VPBLENDW, U8(0xaa), high, low) }

func sampleRow(taps int) {
	function(fmt.Sprint("sample", taps), "func(dst, plane *byte, stride int, records []int32, fill int32)",
		"writes eight levels for each record. Plane is the first tap of an output whose offset is 0.")
	dst := argument("dst")
	record, end := slice("records", 4)
	fill := broadcast(inMemory("fill"))

	next := here("outputs")
	offsets := make([]GPVirtual, lanes)
	for i := range offsets {
		offsets[i] = GP64()
		MOVLQSX(at(record, offsetsAt+4*i), offsets[i])
	}
	row := argument("plane")
	var levels VecVirtual
	if taps == 1 {
		levels = op(VPAND, dwords(0xff), gather(row, offsets))
	} else {
		levels = interpolate(row, offsets, taps, at(record, weightsAt))
	}
	levels = op(VPBLENDVB, load(at(record, insideAt)), levels, fill)
	VPACKSSDW(levels, levels, levels)
	VPACKUSWB(levels, levels, levels)
	VMOVD(levels.AsX(), at(dst, 0))
	VEXTRACTI128(U8(1), levels, levels.AsX())
	VMOVD(levels.AsX(), at(dst, lanes/2))
	ADDQ(U8(lanes), dst)
	repeat(next, record, recordSize(taps), end)
	leave()
}

// gather loads a dword at each offset. The gather instructions are slower, and on some CPUs much slower.
func gather(row Register, offsets []GPVirtual) VecVirtual {
	v := broadcast(indexed(row, offsets[0]))
	for i := 1; i < len(offsets); i++ {
		VPBLENDD(U8(1<<i), broadcast(indexed(row, offsets[i])), v, v)
	}
	return v
}

// interpolate is the twin of sample, but for the clamp.
func interpolate(row Register, offsets []GPVirtual, taps int, weights Mem) VecVirtual {
	total := zeros()
	for y := range taps {
		pixels := gather(row, offsets)
		ADDQ(inMemory("stride"), row)
		sum := op(VPMADDWD, weights, op(VPSHUFB, wordsOfPair(0), pixels))
		if taps == 4 {
			VPADDD(op(VPMADDWD, weights.Offset(vector), op(VPSHUFB, wordsOfPair(2), pixels)), sum, sum)
		}
		weight := load(weights.Offset((taps + y) / 2 * vector))
		if y%2 == 0 {
			VPSLLD(U8(16), weight, weight)
		}
		VPADDD(op(VPMULLD, op(VPSRAD, U8(16), weight), op(VPSRAD, U8(warpRowShift), sum)), total, total)
	}
	return op(VPSRAD, U8(2*warpBits-warpRowShift), total)
}

// wordsOfPair is the shuffle that widens two bytes of each dword, from first on.
func wordsOfPair(first byte) Mem {
	const zero = 0x80
	var sources [16]byte
	for i := byte(0); i < 16; i += 4 {
		copy(sources[i:], []byte{i + first, zero, i + first + 1, zero})
	}
	return shuffle(fmt.Sprint("pair", first), sources)
}
