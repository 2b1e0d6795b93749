package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func rounding() Mem { return constant("half", 1<<(weightBits-1)) }

// anyCount stands for a number of taps that is known only at run time.
const anyCount = 0

// forEachCount ends a function with versions of its body: an unrolled one for each of
// the usual values of the argument count, and a general one. Only that clamps, so the argument clamp also chooses it.
func forEachCount(body func(count int)) {
	general := label("general")
	CMPB(inMemory("clamp"), U8(0))
	JNE(general)
	for count := 2; count <= 5; count++ {
		other := label("other")
		CMPQ(inMemory("count"), U8(count))
		JNE(other)
		body(count)
		leave()
		place(other)
	}
	place(general)
	body(anyCount)
	leave()
}

// sums are weighted sums in the making. Each begins as the half that rounds it.
type sums struct {
	totals, soFar []VecVirtual
}

func newSums(half VecVirtual) sums {
	return sums{vectors(unroll), slices.Repeat([]VecVirtual{half}, unroll)}
}

// start readies the sums for a loop, which cannot treat its first term differently.
func (s sums) start() {
	for i, total := range s.totals {
		VMOVDQA(s.soFar[i], total)
		s.soFar[i] = total
	}
}

func (s sums) add(i int, product VecVirtual) {
	VPADDD(product, s.soFar[i], s.totals[i])
	s.soFar[i] = s.totals[i]
}

func (s sums) levels(clamped bool) []VecVirtual {
	for _, total := range s.totals {
		VPSRAD(U8(weightBits), total, total)
		if clamped {
			clamp(total)
		}
	}
	return s.totals
}

func clamp(level VecVirtual) {
	VPMAXSD(constant("black", 0), level, level)
	VPMINSD(constant("white", 255), level, level)
}
