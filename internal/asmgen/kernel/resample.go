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
	half := load(rounding())

	forEachCount(func(count int) {
		group := here("group")
		low, high := GP64(), GP64()
		MOVL(at(table, 0), low.As32())
		MOVL(at(table, vector/2), high.As32())
		windows, shared, loaded := vectors(unroll), label("shared"), label("loaded")
		CMPQ(low, high)
		JE(shared)
		for i, row := range rows {
			loadHalves(indexed(row, low), indexed(row, high), windows[i])
		}
		JMP(loaded)
		place(shared)
		for i, row := range rows {
			VBROADCASTI128(indexed(row, low), windows[i])
		}
		place(loaded)
		picks := load(at(table, vector))
		ADDQ(U8(2*vector), table)
		levels := mixWindows(count, windows, picks, half, table)
		third := GP64()
		LEAQ(Mem{Base: dst, Index: stride, Scale: 2}, third)
		for i, row := range []Mem{at(dst, 0), indexed(dst, stride), at(third, 0), indexed(third, stride)} {
			VMOVDQU(levels[i], row)
		}
		ADDQ(U8(vector), dst)
		CMPQ(table, end)
		JB(group)
	})
}

// mixWindows takes taps two at a time, as pairWeights prepares them, and moves table past their weights.
func mixWindows(count int, windows []VecVirtual, picks, half VecVirtual, table Register) []VecVirtual {
	sums := newSums(half)
	pair := func() {
		words, dwords := load(at(table, 0)), load(at(table, vector))
		for i, window := range windows {
			pixels, product := YMM(), YMM()
			VPSHUFB(picks, window, pixels)
			VPMADDWD(words, pixels, product)
			VPMULLD(dwords, pixels, pixels)
			sums.add(i, product)
			sums.add(i, pixels)
		}
		VPADDD(constant("nextPair", 0x00020002), picks, picks)
		ADDQ(U8(2*vector), table)
	}
	single := func() {
		weights := load(at(table, 0))
		VPOR(constant("noSecond", 0x00800000), picks, picks)
		for i, window := range windows {
			VPSHUFB(picks, window, window)
			VPMULLD(weights, window, window)
			sums.add(i, window)
		}
		ADDQ(U8(vector), table)
	}
	if count == anyCount {
		sums.start()
		left, paired, summed := argument("count"), label("paired"), label("summed")
		SUBQ(U8(2), left)
		JL(paired)
		loop := here("pair")
		pair()
		SUBQ(U8(2), left)
		JGE(loop)
		place(paired)
		TESTQ(U32(1), left)
		JZ(summed)
		single()
		place(summed)
	} else {
		for range count / 2 {
			pair()
		}
		if count%2 == 1 {
			single()
		}
	}
	return sums.levels(count == anyCount)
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

	nextBlock := here("block")
	out := copyOf(dst)
	for _, side := range []int{0, vector / 2} {
		in, pairs := vectors(4), vectors(4)
		for i := range in {
			loadHalves(indexed(source, rows[i]).Offset(side), indexed(source, rows[i+4]).Offset(side), in[i])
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
	JNZ(nextBlock)
	leave()
}

// mixFar splits each weight, so that three multiplications serve four taps. The high parts need only
// 16 bits of sum, and a pair of them cannot saturate because neighbouring weights add up to less than 2.
func mixFar() {
	function("mixFar", "func(dst []int32, quads, table *int32, ahead *byte, aheadStep int)",
		"filters eight transposed rows by the table of prepareFar, giving a vector for each output.",
		"Meanwhile it prefetches from ahead on, a step for each output.")
	dst, end := slice("dst", 4)
	quads, table, ahead := argument("quads"), argument("table"), argument("ahead")
	evenBytes := load(constant("evenBytes", 0x00ff00ff))

	nextOutput := here("output")
	PREFETCHT1(at(ahead, 0))
	PREFETCHT1(at(ahead, 64))
	ADDQ(inMemory("aheadStep"), ahead)
	source, last := GP64(), GP64()
	MOVL(at(table, 0), source.As32())
	MOVL(at(table, 4), last.As32())
	ADDQ(quads, source)
	ADDQ(quads, last)
	ADDQ(U8(8), table)
	low, high := load(rounding()), YMM()
	VPXOR(high, high, high)

	nextQuad := here("quad")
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
	ADDQ(U8(3*4), table)
	repeat(nextQuad, source, vector, last)

	VPMADDWD(constant("wordOnes", 0x00010001), high, high)
	VPSLLD(U8(16), high, high)
	VPADDD(high, low, low)
	VPSRAD(U8(weightBits), low, low)
	clamp(low)
	VMOVDQU(low, at(dst, 0))
	repeat(nextOutput, dst, vector, end)
	leave()
}

func mixDown(f format) {
	function("mixDown"+f.name,
		"func(dst *byte, dstStride, width int, ring []int32, ringStride int, first []int32, weights *int32, count int, mean, std float32, clamp, stream bool)",
		"writes a row, rounded up to 32 pixels, for each of first. Source row y is row y of the ring, which wraps.")
	rowWeights := argument("weights")
	ring, mask := Load(Param("ring").Base(), GP64()), Load(Param("ring").Len(), GP64())
	DECQ(mask)
	first, end := slice("first", 4)
	half, mean, std := load(rounding()), vectors(1), vectors(1)
	VBROADCASTSS(inMemory("mean"), mean[0])
	VBROADCASTSS(inMemory("std"), std[0])

	// A tap's row and weight, from a cursor in the ring and one among the weights.
	fetch := func(index, weights Register) (Register, VecVirtual) {
		row, weight := GP64(), YMM()
		ANDQ(mask, index)
		LEAQ(Mem{Base: ring, Index: index, Scale: 4}, row)
		VPBROADCASTD(at(weights, 0), weight)
		ADDQ(inMemory("ringStride"), index)
		ADDQ(U8(4), weights)
		return row, weight
	}
	forEachCount(func(count int) {
		nextRow := here("row")
		top, x, dst := GP64(), GP64(), argument("dst")
		MOVL(at(first, 0), top.As32())
		IMULQ(inMemory("ringStride"), top)
		rows, weights := make([]Register, count), make([]VecVirtual, count)
		for k := range count {
			rows[k], weights[k] = fetch(top, rowWeights)
		}
		XORQ(x, x)

		columns := here("columns")
		sums := newSums(half)
		tap := func(row Register, weight VecVirtual) {
			for i := range unroll {
				product := YMM()
				VPMULLD(Mem{Base: row, Index: x, Scale: 4, Disp: i * vector}, weight, product)
				sums.add(i, product)
			}
		}
		cursor := GP64()
		if count == anyCount {
			sums.start()
			index, left := copyOf(top), argument("count")
			MOVQ(rowWeights, cursor)
			loop := here("tap")
			tap(fetch(index, cursor))
			DECQ(left)
			JNZ(loop)
		}
		for k := range count {
			tap(rows[k], weights[k])
		}
		f.write(dst, sums.levels(count == anyCount), mean, std)
		repeat(columns, x, vector, inMemory("width"))

		if count == anyCount {
			MOVQ(cursor, rowWeights)
		}
		ADDQ(argument("dstStride"), inMemory("dst"))
		repeat(nextRow, first, 4, end)
	})
}

func pickRows() {
	function("pickRows", "func(dst *byte, dstStride int, source *byte, sourceStride int, rows []int32, offsets *int32, shuffles []byte)",
		"shuffles the given rows of source into successive rows of dst, from a window for each 16 outputs.")
	dst := argument("dst")
	rows, end := slice("rows", 4)
	shuffles, width := Load(Param("shuffles").Base(), GP64()), Load(Param("shuffles").Len(), GP64())

	nextRow := here("row")
	row, x, offsets := GP64(), GP64(), argument("offsets")
	MOVL(at(rows, 0), row.As32())
	IMULQ(inMemory("sourceStride"), row)
	ADDQ(inMemory("source"), row)
	XORQ(x, x)

	nextColumns := here("columns")
	low, high := GP64(), GP64()
	MOVL(at(offsets, 0), low.As32())
	MOVL(at(offsets, 4), high.As32())
	pixels := YMM()
	loadHalves(indexed(row, low), indexed(row, high), pixels)
	VPSHUFB(indexed(shuffles, x), pixels, pixels)
	VMOVDQU(pixels, indexed(dst, x))
	ADDQ(U8(8), offsets)
	repeat(nextColumns, x, vector, width)

	ADDQ(inMemory("dstStride"), dst)
	repeat(nextRow, rows, 4, end)
	leave()
}
