// Command codec generates the AVX2 kernels of internal/codec.
package main

//go:generate go run . -out ../../codec/avx2_amd64.s -stubs ../../codec/avx2_amd64.go -pkg codec

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func main() {
	gather()
	luma()
	transpose()
	Generate()
}

func function(name, signature, doc string) {
	TEXT(name, NOSPLIT, signature)
	Doc(name + " " + doc)
	Pragma("noescape")
}

func argument(name string) Register { return Load(Param(name), GP64()) }

func leave() {
	VZEROUPPER()
	RET()
}

func gather() {
	function("gatherVectors", "func(dst, src *byte, vectors, step int, shuffles *[8][32]byte)",
		"makes each half of a vector from step loads of 16 bytes, each with its own shuffle.")
	dst, src, vectors, half, shuffles := argument("dst"), argument("src"), argument("vectors"), argument("step"), argument("shuffles")
	SHLQ(U8(4), half)
	upper, offset, result, part := GP64(), GP64(), YMM(), YMM()

	Label("vector")
	LEAQ(Mem{Base: src, Index: half, Scale: 1}, upper)
	XORQ(offset, offset)
	VPXOR(result, result, result)
	Label("part")
	VMOVDQU(Mem{Base: src, Index: offset, Scale: 1}, part.AsX())
	VINSERTI128(U8(1), Mem{Base: upper, Index: offset, Scale: 1}, part, part)
	VPSHUFB(Mem{Base: shuffles, Index: offset, Scale: 2}, part, part)
	VPOR(part, result, result)
	ADDQ(U8(16), offset)
	CMPQ(offset, half)
	JB(LabelRef("part"))

	VMOVDQU(result, Mem{Base: dst})
	ADDQ(U8(32), dst)
	LEAQ(Mem{Base: upper, Index: half, Scale: 1}, src)
	DECQ(vectors)
	JNZ(LabelRef("vector"))
	leave()
}

func broadcast(dword uint32) VecVirtual {
	r, v := GP32(), YMM()
	MOVL(U32(dword), r)
	VMOVD(r, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

// luma splits the weight of green between two products, since the whole is too large for a signed word.
func luma() {
	function("lumaAVX2", "func(dst, red, green, blue []byte)", "works on 16 pixels at a time.")
	x, width := GP64(), Load(Param("dst").Len(), GP64())
	row := func(name string) Mem { return Mem{Base: Load(Param(name).Base(), GP64()), Index: x, Scale: 1} }
	dst, red, green, blue := row("dst"), row("red"), row("green"), row("blue")
	const halfGreen = 38470 / 2 << 16
	redWeights, blueWeights, rounding := broadcast(19595|halfGreen), broadcast(7471|halfGreen), broadcast(1<<15)
	XORQ(x, x)

	Label("loop")
	r, g, b := YMM(), YMM(), YMM()
	VPMOVZXBW(red, r)
	VPMOVZXBW(green, g)
	VPMOVZXBW(blue, b)
	mix := func(pair func(a, b, into Op)) VecVirtual {
		sum, other := YMM(), YMM()
		pair(g, r, sum)
		pair(g, b, other)
		VPMADDWD(redWeights, sum, sum)
		VPMADDWD(blueWeights, other, other)
		VPADDD(other, sum, sum)
		VPADDD(rounding, sum, sum)
		VPSRLD(U8(16), sum, sum)
		return sum
	}
	low := mix(func(a, b, into Op) { VPUNPCKLWD(a, b, into) })
	high := mix(func(a, b, into Op) { VPUNPCKHWD(a, b, into) })
	VPACKUSDW(high, low, low)
	VEXTRACTI128(U8(1), low, high.AsX())
	VPACKUSWB(high.AsX(), low.AsX(), low.AsX())
	VMOVDQU(low.AsX(), dst)
	ADDQ(U8(16), x)
	CMPQ(x, width)
	JB(LabelRef("loop"))
	leave()
}

func transpose() {
	function("transposeTiles", "func(dst *byte, dstStride int, src *byte, srcStride, tiles int)",
		"goes down src and across dst, 16 by 16 bytes at a time.")
	corner, dstStride := argument("dst"), argument("dstStride")
	src, srcStride, tiles := argument("src"), argument("srcStride"), argument("tiles")
	dst := GP64()
	Label("tile")

	// Vector i holds rows i and i+8.
	var v [8]VecVirtual
	for i := range v {
		v[i] = YMM()
		VBROADCASTI128(Mem{Base: src}, v[i])
		VINSERTI128(U8(1), Mem{Base: src, Index: srcStride, Scale: 8}, v[i], v[i])
		ADDQ(srcStride, src)
	}
	LEAQ(Mem{Base: src, Index: srcStride, Scale: 8}, src)
	// Three perfect shuffles leave, in each half of vector i, 8 bytes of column 2i and 8 of the next.
	for range 3 {
		var next [8]VecVirtual
		for i := range 4 {
			next[2*i], next[2*i+1] = YMM(), YMM()
			VPUNPCKLBW(v[i+4], v[i], next[2*i])
			VPUNPCKHBW(v[i+4], v[i], next[2*i+1])
		}
		v = next
	}
	MOVQ(corner, dst)
	for _, columns := range v {
		VPERMQ(U8(0b11_01_10_00), columns, columns)
		VMOVDQU(columns.AsX(), Mem{Base: dst})
		VEXTRACTI128(U8(1), columns, Mem{Base: dst, Index: dstStride, Scale: 1})
		LEAQ(Mem{Base: dst, Index: dstStride, Scale: 2}, dst)
	}
	ADDQ(U8(16), corner)
	DECQ(tiles)
	JNZ(LabelRef("tile"))
	leave()
}
