// Command audio generates the AVX2 kernels of internal/audio. Each takes one or more whole vectors of eight samples.
package main

//go:generate go run . -out ../../audio/avx2_amd64.s -stubs ../../audio/avx2_amd64.go -pkg audio

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func main() {
	convert("fromInt32Vectors", "int32", "scales integers.", 32, func(src Mem, v VecVirtual) { VMOVDQU(src, v) })
	convert("fromMonoVectors", "byte", "scales 16-bit integers.", 16, func(src Mem, v VecVirtual) { VPMOVSXWD(src, v) })
	convert("fromStereoVectors", "byte", "scales the first of each two 16-bit integers.", 32, func(src Mem, v VecVirtual) {
		VMOVDQU(src, v)
		VPSLLD(U8(16), v, v)
		VPSRAD(U8(16), v, v)
	})
	kernel("mixVectors", "float32", "adds src to dst, and divides by the factor.", 32, func(dst, src Mem, factor, v VecVirtual) {
		VMOVUPS(dst, v)
		VADDPS(src, v, v)
		VDIVPS(factor, v, v)
	})
	Generate()
}

func convert(name, element, doc string, step uint8, load func(src Mem, v VecVirtual)) {
	kernel(name, element, doc, step, func(_, src Mem, factor, v VecVirtual) {
		load(src, v)
		VCVTDQ2PS(v, v)
		VMULPS(factor, v, v)
	})
}

// kernel stores what compute leaves in v, and moves on by step bytes of src.
func kernel(name, element, doc string, step uint8, compute func(dst, src Mem, factor, v VecVirtual)) {
	TEXT(name, NOSPLIT, "func(dst *float32, src *"+element+", vectors int, factor float32)")
	Doc(name + " " + doc)
	Pragma("noescape")
	dst, src, vectors := Load(Param("dst"), GP64()), Load(Param("src"), GP64()), Load(Param("vectors"), GP64())
	factor, v := YMM(), YMM()
	VBROADCASTSS(Load(Param("factor"), XMM()), factor)

	Label("vector")
	compute(Mem{Base: dst}, Mem{Base: src}, factor, v)
	VMOVUPS(v, Mem{Base: dst})
	ADDQ(U8(32), dst)
	ADDQ(U8(step), src)
	DECQ(vectors)
	JNZ(LabelRef("vector"))
	VZEROUPPER()
	RET()
}
