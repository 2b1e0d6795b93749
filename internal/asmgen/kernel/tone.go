package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// lookUpLevels takes the table as 16 rows. A shuffle gives zero for a negative index, so counting an index down
// a row at a time picks up every row as far as its own. Each is stored as its difference from the one before.
func lookUpLevels() {
	function("lookUpLevels", "func(dst *byte, levels []byte, table *[256]uint8)", "looks up levels, rounded up to 32.")
	const row, halfRows = 16, 8
	dst, table := argument("dst"), argument("table")
	source, end := slice("levels", 1)
	differences := AllocLocal(256)
	for i := range 2 * halfRows {
		difference := XMM()
		VMOVDQU(at(table, i*row), difference)
		if i%halfRows > 0 {
			VPXOR(at(table, (i-1)*row), difference, difference)
		}
		VMOVDQU(difference, differences.Offset(i*row))
	}
	rowLength := load(words(row * 0x101))
	fetch := func(i int) VecVirtual { return op(VBROADCASTI128, differences.Offset(i*row)) }
	darkRows := make([]VecVirtual, halfRows) // there are registers for only half of the rows
	for i := range darkRows {
		darkRows[i] = fetch(i)
	}

	next := here("levels")
	levels := load(at(source, 0))
	index := op(VPAND, words(0x7f7f), levels)
	dark, bright := op(VPSHUFB, index, darkRows[0]), op(VPSHUFB, index, fetch(halfRows))
	for i := 1; i < halfRows; i++ {
		VPSUBB(rowLength, index, index)
		VPXOR(op(VPSHUFB, index, darkRows[i]), dark, dark)
		VPXOR(op(VPSHUFB, index, fetch(halfRows+i)), bright, bright)
	}
	VMOVDQU(op(VPBLENDVB, levels, bright, dark), at(dst, 0))
	ADDQ(U8(vector), dst)
	repeat(next, source, vector, end)
	leave()
}

func sumLuma() {
	function("sumLuma", "func(sums *[4]int, red []byte, planeStride int)", "adds the grey levels of a multiple of 32 pixels to sums.")
	sums, stride := argument("sums"), argument("planeStride")
	red, end := slice("red", 1)
	total, zero := load(at(sums, 0)), zeros()

	next := here("pixels")
	first, second := luma(loadColours(at(red, 0), stride)), luma(loadColours(at(red, wordLanes), stride))
	VPADDQ(op(VPSADBW, zero, op(VPACKUSWB, second, first)), total, total)
	repeat(next, red, vector, end)
	VMOVDQU(total, at(sums, 0))
	leave()
}

func foldExtremes() {
	function("foldExtremes", "func(darkest, brightest *[32]uint8, levels []byte)", "takes a multiple of 32 levels into each lane's extremes.")
	darkest, brightest := argument("darkest"), argument("brightest")
	source, end := slice("levels", 1)
	low, high := load(at(darkest, 0)), load(at(brightest, 0))

	next := here("levels")
	VPMINUB(at(source, 0), low, low)
	VPMAXUB(at(source, 0), high, high)
	repeat(next, source, vector, end)
	VMOVDQU(low, at(darkest, 0))
	VMOVDQU(high, at(brightest, 0))
	leave()
}
