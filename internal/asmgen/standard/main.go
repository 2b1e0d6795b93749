// Command standard generates the kernels of internal/standard.
package main

//go:generate go run . -out ../../standard/avx2_amd64.s -stubs ../../standard/avx2_amd64.go -pkg standard

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func main() {
	accumulate()
	scale()
	Generate()
}

// eachEight runs a body for every 8 floats of the parameter src.
func eachEight(body func(src Mem)) {
	base, length, at := Load(Param("src").Base(), GP64()), Load(Param("src").Len(), GP64()), GP64()
	XORQ(at, at)
	Label("loop")
	body(Mem{Base: base, Index: at, Scale: 4})
	ADDQ(U8(8), at)
	CMPQ(at, length)
	JB(LabelRef("loop"))
}

func broadcast(instruction func(...Op), param string) VecVirtual {
	all := YMM()
	address, _ := Param(param).Resolve() // a plain number always has one
	instruction(address.Addr, all)
	return all
}

func accumulate() {
	TEXT("accumulateAVX2", NOSPLIT, "func(partial *[2][8]float64, src []float32, origin float64)")
	Doc("accumulateAVX2 sums the distances of a positive multiple of 8 values from origin, and their squares.")
	Pragma("noescape")
	origin, sums := broadcast(VBROADCASTSD, "origin"), []VecVirtual{YMM(), YMM(), YMM(), YMM()}
	for _, sum := range sums {
		VXORPD(sum, sum, sum)
	}
	eachEight(func(src Mem) {
		for half := range 2 {
			distance := YMM()
			VCVTPS2PD(src.Offset(16*half), distance)
			VSUBPD(origin, distance, distance)
			VADDPD(distance, sums[half], sums[half])
			VMULPD(distance, distance, distance)
			VADDPD(distance, sums[2+half], sums[2+half])
		}
	})
	partial := Mem{Base: Load(Param("partial"), GP64())}
	for i, sum := range sums {
		VMOVUPD(sum, partial.Offset(32*i))
	}
	VZEROUPPER()
	RET()
}

func scale() {
	TEXT("scaleAVX2", NOSPLIT, "func(dst, src []float32, mean, std float32)")
	Doc("scaleAVX2 takes a positive multiple of 8 values.")
	Pragma("noescape")
	dst, mean, std := Load(Param("dst").Base(), GP64()), broadcast(VBROADCASTSS, "mean"), broadcast(VBROADCASTSS, "std")
	eachEight(func(src Mem) {
		values := YMM()
		VMOVUPS(src, values)
		VSUBPS(mean, values, values)
		VDIVPS(std, values, values)
		VMOVUPS(values, Mem{Base: dst, Index: src.Index, Scale: 4})
	})
	VZEROUPPER()
	RET()
}
