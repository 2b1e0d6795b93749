package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// format is a type of tensor element.
type format struct {
	name       string
	normalized bool
	pack       func(dwords []VecVirtual) []VecVirtual
	size       int
	unpack     func(elements Mem) VecVirtual // to float32
}

var (
	uint8Format  = format{"Uint8", false, packBytes, 1, nil}
	floatFormats = []format{
		{"Float32", true, func(values []VecVirtual) []VecVirtual { return values }, 4, load},
		{"Float16", true, packFloat16, 2, func(m Mem) VecVirtual { return op(VCVTPH2PS, m) }},
		{"BFloat16", true, packBFloat16, 2, func(m Mem) VecVirtual { return op(VPSLLD, U8(16), op(VPMOVZXWD, m)) }},
	}
)

// write stores vectors of levels and advances dst. They take their means and stds from the lists in turn.
// The argument stream chooses non-temporal stores.
func (f format) write(dst Register, levels, means, stds []VecVirtual) {
	if f.normalized {
		toUnitRange(levels)
		for i, value := range levels {
			VSUBPS(means[i%len(means)], value, value)
			VDIVPS(stds[i%len(stds)], value, value)
		}
	}
	packed := f.pack(levels)
	stream, written := label("stream"), label("written")
	CMPB(inMemory("stream"), U8(0))
	JNE(stream)
	for i, v := range packed {
		VMOVDQU(v, at(dst, i*vector))
	}
	JMP(written)
	place(stream)
	for i, v := range packed {
		VMOVNTDQ(v, at(dst, i*vector))
	}
	place(written)
	ADDQ(I32(len(packed)*vector), dst)
}

// toUnitRange multiplies by 1/255 in two parts, which for every level rounds as the division does.
func toUnitRange(levels []VecVirtual) {
	const high = float32(1.0 / 255)
	const low = float32(1.0/255 - float64(high))
	highs, lows := load(constant("unitHigh", math.Float32bits(high))), load(constant("unitLow", math.Float32bits(low)))
	for _, level := range levels {
		rest := YMM()
		VCVTDQ2PS(level, level)
		VMULPS(lows, level, rest)
		VFMADD213PS(rest, highs, level)
	}
}

func packBytes(v []VecVirtual) []VecVirtual {
	VPACKSSDW(v[1], v[0], v[0])
	VPACKSSDW(v[3], v[2], v[2])
	VPACKUSWB(v[2], v[0], v[0])
	VPERMD(v[0], load(constant("byteOrder", 0, 4, 1, 5, 2, 6, 3, 7)), v[0])
	return v[:1]
}

func packFloat16(v []VecVirtual) []VecVirtual {
	const nearestEven = 0
	for _, value := range v {
		VCVTPS2PH(U8(nearestEven), value, value.AsX())
	}
	VINSERTI128(U8(1), v[1].AsX(), v[0], v[0])
	VINSERTI128(U8(1), v[3].AsX(), v[2], v[2])
	return []VecVirtual{v[0], v[2]}
}

func packBFloat16(v []VecVirtual) []VecVirtual {
	for _, value := range v {
		odd := YMM()
		VPSRLD(U8(16), value, odd)
		VPAND(constant("one", 1), odd, odd)
		VPADDD(constant("underHalf", 0x7fff), value, value)
		VPADDD(odd, value, value)
		VPSRLD(U8(16), value, value)
	}
	for i := 0; i < len(v); i += 2 {
		VPACKUSDW(v[i+1], v[i], v[i])
		VPERMQ(U8(0b11_01_10_00), v[i], v[i])
	}
	return []VecVirtual{v[0], v[2]}
}

func normalize(f format) {
	function("normalize"+f.name, "func(dst *byte, levels []byte, mean, std [3]float32, stream bool)",
		"converts a multiple of 32 levels, which belong to three channels in turn.")
	dst := argument("dst")
	source, end := slice("levels", 1)
	means, stds := channelCycle("mean"), channelCycle("std")

	nextLevels := here("levels")
	levels := vectors(unroll)
	for i, level := range levels {
		VPMOVZXBD(at(source, 8*i), level)
	}
	f.write(dst, levels, means, stds)
	for _, cycle := range [][]VecVirtual{means, stds} { // four vectors on is one on, in a cycle of three
		spare := YMM()
		VMOVDQA(cycle[0], spare)
		VMOVDQA(cycle[1], cycle[0])
		VMOVDQA(cycle[2], cycle[1])
		VMOVDQA(spare, cycle[2])
	}
	repeat(nextLevels, source, vector, end)
	leave()
}

func blendElements(f format) {
	function("blend"+f.name, "func(own []byte, other *byte, ownWeight, otherWeight float32)", "mixes a multiple of 32 elements into own.")
	own, end := slice("own", 1)
	other := argument("other")
	ownWeight, otherWeight := broadcast(inMemory("ownWeight")), broadcast(inMemory("otherWeight"))

	next := here("elements")
	sums := make([]VecVirtual, unroll)
	for i := range sums {
		offset := i * lanes * f.size
		sums[i] = op(VADDPS, op(VMULPS, otherWeight, f.unpack(at(other, offset))), op(VMULPS, ownWeight, f.unpack(at(own, offset))))
	}
	for i, v := range f.pack(sums) {
		VMOVDQU(v, at(own, i*vector))
	}
	ADDQ(I32(f.size*vector), other)
	repeat(next, own, f.size*vector, end)
	leave()
}

// channelCycle repeats an argument's three values across three vectors.
func channelCycle(name string) []VecVirtual {
	values, cycle := YMM(), vectors(3)
	for i := range 3 {
		value, err := Param(name).Index(i).Resolve()
		if err != nil {
			panic(err)
		}
		if i == 0 {
			VMOVSS(value.Addr, values.AsX())
		} else {
			VINSERTPS(U8(i<<4), value.Addr, values.AsX(), values.AsX())
		}
	}
	for i, v := range cycle {
		first := uint32(8 * i)
		VPERMPS(values, load(constant(fmt.Sprint("cycle", i), first%3, (first+1)%3, (first+2)%3)), v)
	}
	return cycle
}

func interleaveRGB() {
	function("interleaveRGB", "func(dst []byte, red *byte, planeStride int)", "interleaves a multiple of 32 pixels of three planes.")
	dst, end := slice("dst", 1)
	red, stride := argument("red"), argument("planeStride")

	nextPixels := here("pixels")
	planes := []VecVirtual{load(at(red, 0)), load(indexed(red, stride)), load(Mem{Base: red, Index: stride, Scale: 2})}
	for third := range 3 { // each half of a vector holds 16 pixels, which make three halves of output
		parts := vectors(3)
		for channel, plane := range planes {
			VPSHUFB(spread(third, channel), plane, parts[channel])
		}
		VPOR(parts[1], parts[0], parts[0])
		VPOR(parts[2], parts[0], parts[0])
		VMOVDQU(parts[0].AsX(), at(dst, 16*third))
		VEXTRACTI128(U8(1), parts[0], at(dst, 16*(3+third)))
	}
	ADDQ(U8(vector), red)
	repeat(nextPixels, dst, 3*vector, end)
	leave()
}

// spread is the shuffle that puts one channel's levels in their places among a third of 48 bytes.
func spread(third, channel int) Mem {
	const zero = 0x80
	var sources [16]byte
	for i := range sources {
		sources[i] = zero
		if place := 16*third + i; place%3 == channel {
			sources[i] = byte(place / 3)
		}
	}
	return shuffle(fmt.Sprintf("spread%d%d", third, channel), sources)
}
