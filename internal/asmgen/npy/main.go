// Command npy generates the common conversions of internal/npy.
package main

//go:generate go run . -out ../../npy/avx2_amd64.s -stubs ../../npy/avx2_amd64.go -pkg npy

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// block is the number of elements that one turn of a loop converts.
const block = 16

func main() {
	conversion("uint16ToInt32", 2, 4, widen(VPMOVZXWD))
	conversion("uint16ToInt64", 2, 8, widen(VPMOVZXWQ))
	conversion("uint32ToInt64", 4, 8, widen(VPMOVZXDQ))
	conversion("uint8ToInt64", 1, 8, widen(VPMOVZXBQ))
	conversion("uint8ToFloat32", 1, 4, toFloats(VPMOVZXBD))
	conversion("uint16ToFloat32", 2, 4, toFloats(VPMOVZXWD))
	conversion("int16ToFloat32", 2, 4, toFloats(VPMOVSXWD))
	conversion("float16ToFloat32", 2, 4, widen(VCVTPH2PS))
	conversion("float32ToFloat16", 4, 2, func(dst, src Mem) {
		const toNearestEven = 0
		floats := YMM()
		VMOVUPS(src, floats)
		VCVTPS2PH(U8(toNearestEven), floats, dst)
	})
	conversion("float64ToFloat32", 8, 4, func(dst, src Mem) {
		floats := XMM()
		VCVTPD2PSY(src, floats)
		VMOVUPS(floats, dst)
	})
	Generate()
}

// conversion repeats a step, which converts as many elements as a register holds of the wider type.
func conversion(name string, srcSize, dstSize int, step func(dst, src Mem)) {
	TEXT(name, NOSPLIT, "func(dst, src *byte, blocks int)")
	Doc(name + " converts one or more blocks of 16 elements.")
	Pragma("noescape")
	dst, src, blocks := Load(Param("dst"), GP64()), Load(Param("src"), GP64()), Load(Param("blocks"), GP64())
	Label("loop")
	for at := 0; at < block; at += 32 / max(srcSize, dstSize) {
		step(Mem{Base: dst, Disp: at * dstSize}, Mem{Base: src, Disp: at * srcSize})
	}
	ADDQ(U32(block*dstSize), dst)
	ADDQ(U32(block*srcSize), src)
	DECQ(blocks)
	JNZ(LabelRef("loop"))
	VZEROUPPER()
	RET()
}

func widen(load func(...Op)) func(dst, src Mem) {
	return func(dst, src Mem) {
		wide := YMM()
		load(src, wide)
		VMOVDQU(wide, dst)
	}
}

func toFloats(load func(...Op)) func(dst, src Mem) {
	return widen(func(operands ...Op) {
		load(operands...)
		VCVTDQ2PS(operands[1], operands[1])
	})
}
