package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func mixNear() {
	function("mixNear", "func(dst *int32, dstStride int, source *byte, rows *[8]int, table []int32, count int, clamp bool)",
		"filters four rows, at the given offsets from source, by the table of prepareNear.")
	dst, stride, offsets := argument("dst"), argument("dstStride"), argument("rows")
	table, end := slice("table", 4)
	SHLQ(U8(2), stride)
	rows := make([]Register, unroll)
	for i := range rows {
		rows[i] = argument("source")
		ADDQ(at(offsets, 8*i), rows[i])
	}
	half, one := load(rounding()), load(constant("one", 1))

	Label("group")
	low, high := GP64(), GP64()
	MOVL(at(table, 0), low.As32())
	MOVL(at(table, vector/2), high.As32())
	windows := make([]VecVirtual, unroll)
	for i, row := range rows {
		windows[i] = loadHalves(indexed(row, low), indexed(row, high))
	}
	picks := load(at(table, vector))
	ADDQ(U8(2*vector), table)
	sums := weightedSums(half, func(products []VecVirtual, add func(int)) {
		weights := load(at(table, 0))
		for i, window := range windows {
			VPSHUFB(picks, window, products[i])
			VPMULLD(weights, products[i], products[i])
			add(i)
		}
		VPADDD(one, picks, picks)
		ADDQ(U8(vector), table)
	})
	toLevels(sums)
	third := GP64()
	LEAQ(Mem{Base: dst, Index: stride, Scale: 2}, third)
	for i, place := range []Mem{at(dst, 0), indexed(dst, stride), at(third, 0), indexed(third, stride)} {
		VMOVDQU(sums[i], place)
	}
	ADDQ(U8(vector), dst)
	CMPQ(table, end)
	JB(LabelRef("group"))
	leave()
}

func transpose() {
	function("transpose", "func(dst *int32, dstStride, dstStep int, source *byte, rows *[8]int, sourceStep, blocks int)",
		"turns blocks of 8x8 dwords, whose rows lie at the given offsets from source.",
		"Each block is a step further than the last, in elements of source and of dst.")
	dst, stride, source, offsets := argument("dst"), argument("dstStride"), argument("source"), argument("rows")
	rows := make([]Register, 8)
	for i := range rows {
		rows[i] = copyOf(at(offsets, 8*i))
	}

	Label("block")
	out := copyOf(dst)
	for _, side := range []int{0, vector / 2} {
		in, pairs := make([]VecVirtual, 4), vectors(4)
		for i := range in {
			in[i] = loadHalves(indexed(source, rows[i]).Offset(side), indexed(source, rows[i+4]).Offset(side))
		}
		VPUNPCKLDQ(in[1], in[0], pairs[0])
		VPUNPCKLDQ(in[3], in[2], pairs[1])
		VPUNPCKHDQ(in[1], in[0], pairs[2])
		VPUNPCKHDQ(in[3], in[2], pairs[3])
		for i, unpack := range []func(...Op){VPUNPCKLQDQ, VPUNPCKHQDQ, VPUNPCKLQDQ, VPUNPCKHQDQ} {
			column := YMM()
			unpack(pairs[i|1], pairs[i&^1], column)
			VMOVDQU(column, at(out, 0))
			LEAQ(Mem{Base: out, Index: stride, Scale: 4}, out)
		}
	}
	step := argument("dstStep")
	LEAQ(Mem{Base: dst, Index: step, Scale: 4}, dst)
	ADDQ(inMemory("sourceStep"), source)
	DECQ(inMemory("blocks"))
	JNZ(LabelRef("block"))
	leave()
}

// mixFar splits each weight, so that three multiplications serve four taps. The high parts need only
// 16 bits of sum, and a pair of them cannot saturate because neighbouring weights add up to less than 2.
func mixFar() {
	function("mixFar", "func(dst []int32, quads, table *int32, terms int)",
		"filters eight transposed rows by the table of prepareFar, giving a vector for each output.")
	dst, end := slice("dst", 4)
	quads, table := argument("quads"), argument("table")
	evenBytes := load(constant("evenBytes", 0x00ff00ff))

	Label("output")
	source, left := GP64(), argument("terms")
	MOVL(at(table, 0), source.As32())
	ADDQ(quads, source)
	ADDQ(U8(4), table)
	low, high := load(rounding()), YMM()
	VPXOR(high, high, high)

	Label("quad")
	pixels, even, odd, weights := load(at(source, 0)), YMM(), YMM(), vectors(3)
	for i, weight := range weights {
		VPBROADCASTD(at(table, 4*i), weight)
	}
	VPAND(evenBytes, pixels, even)
	VPSRLW(U8(8), pixels, odd)
	VPMADDWD(weights[0], even, even)
	VPMADDWD(weights[1], odd, odd)
	VPMADDUBSW(weights[2], pixels, pixels)
	VPADDD(odd, even, even)
	VPADDD(even, low, low)
	VPADDW(pixels, high, high)
	ADDQ(U8(vector), source)
	ADDQ(U8(3*4), table)
	DECQ(left)
	JNZ(LabelRef("quad"))

	VPMADDWD(constant("wordOnes", 0x00010001), high, high)
	VPSLLD(U8(16), high, high)
	VPADDD(high, low, low)
	VPSRAD(U8(weightBits), low, low)
	clamp(low)
	VMOVDQU(low, at(dst, 0))
	repeat("output", dst, vector, end)
	leave()
}

func mixDown(f format) {
	function("mixDown"+f.name,
		"func(dst *byte, dstStride, width int, ring []int32, ringStride int, first []int32, weights *int32, count int, mean, std float32, clamp, stream bool)",
		"writes a row, rounded up to 32 pixels, for each of first. Source row y is row y of the ring, which wraps.")
	row, rowWeights := argument("dst"), argument("weights")
	ring, mask, stride := Load(Param("ring").Base(), GP64()), Load(Param("ring").Len(), GP64()), argument("ringStride")
	DECQ(mask)
	first, end := slice("first", 4)
	half, mean, std := load(rounding()), YMM(), YMM()
	VBROADCASTSS(inMemory("mean"), mean)
	VBROADCASTSS(inMemory("std"), std)

	Label("row")
	column, dst := GP64(), copyOf(row)
	MOVL(at(first, 0), column.As32())
	IMULQ(stride, column)
	rowEnd := copyOf(column)
	ADDQ(inMemory("width"), rowEnd)

	Label("columns")
	index, weights := copyOf(column), copyOf(rowWeights)
	sums := weightedSums(half, func(products []VecVirtual, add func(int)) {
		weight := YMM()
		VPBROADCASTD(at(weights, 0), weight)
		ANDQ(mask, index)
		for i, product := range products {
			VPMULLD(Mem{Base: ring, Index: index, Scale: 4, Disp: i * vector}, weight, product)
			add(i)
		}
		ADDQ(stride, index)
		ADDQ(U8(4), weights)
	})
	toLevels(sums)
	f.write(dst, sums, []VecVirtual{mean}, []VecVirtual{std})
	repeat("columns", column, vector, rowEnd)

	MOVQ(weights, rowWeights)
	ADDQ(inMemory("dstStride"), row)
	repeat("row", first, 4, end)
	leave()
}

func pickRows() {
	function("pickRows", "func(dst *byte, dstStride int, source *byte, sourceStride int, rows []int32, offsets *int32, shuffles []byte)",
		"shuffles the given rows of source into successive rows of dst, from a window for each 16 outputs.")
	dst := argument("dst")
	rows, end := slice("rows", 4)
	shuffles, width := Load(Param("shuffles").Base(), GP64()), Load(Param("shuffles").Len(), GP64())

	Label("row")
	row, x, offsets := GP64(), GP64(), argument("offsets")
	MOVL(at(rows, 0), row.As32())
	IMULQ(inMemory("sourceStride"), row)
	ADDQ(inMemory("source"), row)
	XORQ(x, x)

	Label("columns")
	low, high := GP64(), GP64()
	MOVL(at(offsets, 0), low.As32())
	MOVL(at(offsets, 4), high.As32())
	pixels := loadHalves(indexed(row, low), indexed(row, high))
	VPSHUFB(indexed(shuffles, x), pixels, pixels)
	VMOVDQU(pixels, indexed(dst, x))
	ADDQ(U8(8), offsets)
	repeat("columns", x, vector, width)

	ADDQ(inMemory("dstStride"), dst)
	repeat("row", rows, 4, end)
	leave()
}

func rounding() Mem { return constant("half", 1<<(weightBits-1)) }

// weightedSums adds up as many taps as the argument count says. A tap computes each of its products and has it added.
func weightedSums(half VecVirtual, tap func(products []VecVirtual, add func(int))) []VecVirtual {
	sums, left := vectors(unroll), argument("count")
	tap(sums, func(i int) { VPADDD(half, sums[i], sums[i]) })
	DECQ(left)
	JZ(LabelRef("summed"))
	Label("tap")
	products := vectors(unroll)
	tap(products, func(i int) { VPADDD(products[i], sums[i], sums[i]) })
	DECQ(left)
	JNZ(LabelRef("tap"))
	Label("summed")
	return sums
}

// toLevels ends weighted sums, and clamps them if the argument clamp says so.
func toLevels(sums []VecVirtual) {
	for _, sum := range sums {
		VPSRAD(U8(weightBits), sum, sum)
	}
	CMPB(inMemory("clamp"), U8(0))
	JE(LabelRef("inRange"))
	for _, sum := range sums {
		clamp(sum)
	}
	Label("inRange")
}

func clamp(level VecVirtual) {
	VPMAXSD(constant("black", 0), level, level)
	VPMINSD(constant("white", 255), level, level)
}
