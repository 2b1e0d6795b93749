package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func qwords(values ...uint64) Mem {
	var halves []uint32
	for _, value := range values {
		halves = append(halves, uint32(value), uint32(value>>32))
	}
	return constant(fmt.Sprintf("qwords%x_%x", values[0], values[len(values)-1]), halves...)
}

// multiply keeps the low 64 bits of each product.
func multiply(v VecVirtual, factor uint64) VecVirtual {
	cross := op(VPADDQ, op(VPMULUDQ, qwords(factor>>32), v), op(VPMULUDQ, qwords(factor), op(VPSRLQ, U8(32), v)))
	return op(VPADDQ, op(VPSLLQ, U8(32), cross), op(VPMULUDQ, qwords(factor), v))
}

func splitMix(z VecVirtual) VecVirtual {
	fold := func(z VecVirtual, by U8) VecVirtual { return op(VPXOR, op(VPSRLQ, by, z), z) }
	return fold(multiply(fold(multiply(fold(z, 30), 0xbf58476d1ce4e5b9), 27), 0x94d049bb133111eb), 31)
}

// countCoins is 256 times the number of ones in the top six bytes of each qword, plus the other two bytes.
func countCoins(random VecVirtual) VecVirtual {
	ones := load(shuffle("ones", [16]byte{0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4}))
	count := func(v VecVirtual) VecVirtual { return op(VPSHUFB, op(VPAND, qwords(0x0f0f_0f0f_0f0f_0000), v), ones) }
	heads := op(VPSADBW, qwords(0), op(VPADDB, count(random), count(op(VPSRLQ, U8(4), random))))
	return op(VPADDQ, op(VPSLLQ, U8(8), heads), op(VPSADBW, qwords(0), op(VPAND, qwords(0xffff), random)))
}

func drawNormals() {
	function("drawNormals", "func(dst []float32, key uint64, first int)", "is primitive.Normal for a multiple of 8 values, from first on.")
	const mean, deviation = 24<<8 + 255, 892.9471
	var gamma uint64 = 0x9e3779b97f4a7c15
	dst, end := slice("dst", 4)
	start := copyOf(U64(gamma))
	IMULQ(inMemory("first"), start)
	ADDQ(inMemory("key"), start)
	seed := XMM()
	VMOVQ(start, seed)
	even := op(VPADDQ, qwords(gamma, 3*gamma, 5*gamma, 7*gamma), op(VPBROADCASTQ, seed))

	next := here("values")
	odd := op(VPADDQ, qwords(gamma), even)
	sums := op(VPOR, countCoins(splitMix(even)), op(VPSLLQ, U8(32), countCoins(splitMix(odd))))
	VMOVDQU(op(VMULPS, floats(1/deviation), op(VCVTDQ2PS, op(VPSUBD, dwords(mean), sums))), at(dst, 0))
	VPADDQ(qwords(lanes*gamma), even, even)
	repeat(next, dst, vector, end)
	leave()
}

func addNormals() {
	function("addNormals", "func(dst *byte, levels []byte, normals *float32, offset, scale float32)", "adds noise to a multiple of 32 levels.")
	dst, normals := argument("dst"), argument("normals")
	source, end := slice("levels", 1)
	offset, scale := broadcast(inMemory("offset")), broadcast(inMemory("scale"))

	next := here("levels")
	sums := make([]VecVirtual, unroll)
	for i := range sums {
		change := op(VADDPS, offset, op(VMULPS, at(normals, i*vector), scale))
		sum := op(VADDPS, change, op(VCVTDQ2PS, op(VPMOVZXBD, at(source, i*lanes))))
		sums[i] = op(VCVTTPS2DQ, op(VMINPS, floats(255), sum))
	}
	VMOVDQU(packBytes(sums)[0], at(dst, 0))
	ADDQ(U8(vector), dst)
	ADDQ(I32(unroll*vector), normals)
	repeat(next, source, vector, end)
	leave()
}
