package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const blurLevelBits = 6 // primitive.BlurLevelBits

func sharpenLevels() {
	function("sharpenLevels", "func(dst []byte, above *byte, stride int, factor float32)",
		"sharpens pixels, rounded up to 16. Above is the top left tap of the first.")
	dst, end := slice("dst", 1)
	above, stride := argument("above"), argument("stride")
	factor := broadcast(inMemory("factor"))

	next := here("pixels")
	own := op(VPMOVZXBW, indexed(above, stride).Offset(1))
	sum := op(VPADDW, words(6), op(VPMULLW, words(5), own))
	for y, row := range planesFrom(at(above, 0), stride) {
		for x := range 3 {
			if x != 1 || y != 1 {
				VPADDW(op(VPMOVZXBW, row.Offset(x)), sum, sum)
			}
		}
	}
	smooth := op(VPMULHUW, words(1<<16/13+1), sum)
	storeWords(blender(smooth, factor)(own), at(dst, 0))
	ADDQ(U8(wordLanes), above)
	repeat(next, dst, wordLanes, end)
	leave()
}

func widenLevels() {
	function("widenLevels", "func(dst *int16, levels []byte)", "turns levels, rounded up to 16, into a blur's values.")
	dst := argument("dst")
	source, end := slice("levels", 1)

	next := here("levels")
	VMOVDQU(op(VPSLLW, U8(blurLevelBits), op(VPMOVZXBW, at(source, 0))), at(dst, 0))
	ADDQ(U8(vector), dst)
	repeat(next, source, wordLanes, end)
	leave()
}

func narrowValues() {
	function("narrowValues", "func(dst []byte, values *int16)", "rounds a blur's values, rounded up to 16, to levels.")
	dst, end := slice("dst", 1)
	source := argument("values")
	scale := load(words(1 << (15 - blurLevelBits)))

	next := here("values")
	storeWords(op(VPMULHRSW, at(source, 0), scale), at(dst, 0))
	ADDQ(U8(vector), source)
	repeat(next, dst, wordLanes, end)
	leave()
}

func convolveValues() {
	function("convolveValues", "func(dst []int16, centre *int16, step int, weights []int16)",
		"blurs values, rounded up to 32, whose taps lie a step apart. There is at least one weight.")
	dst, end := slice("dst", 2)
	weights, lastWeight := slice("weights", 2)
	centre, step := argument("centre"), argument("step")
	ADDQ(step, step)

	next := here("values")
	sums := []VecVirtual{load(at(centre, 0)), load(at(centre, vector))}
	twice := []VecVirtual{op(VPADDW, sums[0], sums[0]), op(VPADDW, sums[1], sums[1])}
	cursor, before, after := copyOf(weights), copyOf(centre), copyOf(centre)

	nextTaps := here("taps")
	SUBQ(step, before)
	ADDQ(step, after)
	weight := op(VPBROADCASTW, at(cursor, 0))
	for i, sum := range sums {
		bend := op(VPADDW, at(after, i*vector), op(VPSUBW, twice[i], load(at(before, i*vector))))
		VPADDW(op(VPMULHRSW, weight, bend), sum, sum)
	}
	repeat(nextTaps, cursor, 2, lastWeight)

	for i, sum := range sums {
		VMOVDQU(op(VPMINSW, words(255<<blurLevelBits), op(VPMAXSW, words(0), sum)), at(dst, i*vector))
	}
	ADDQ(U8(2*vector), centre)
	repeat(next, dst, 2*vector, end)
	leave()
}
