// Command png generates the row filters of internal/png.
package main

//go:generate go run . -out ../../png/avx2_amd64.s -stubs ../../png/avx2_amd64.go -pkg png

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func main() {
	sub()
	up()
	average()
	paeth()
	Generate()
}

// row is a kernel's arguments, as operands at the current position.
//
// Each pixel depends on the one to its left, so the kernels other than up take one pixel at a time, and their speed
// is the length of that chain. They always work on 8 bytes, the widest pixel: the next store overwrites the excess.
type row struct {
	dst, src, above        Mem
	position, length, step Register
}

func begin(name string) row {
	TEXT(name, NOSPLIT, "func(dst, src, above []byte, step int)")
	Pragma("noescape")
	position := GP64()
	XORQ(position, position)
	at := func(slice string) Mem {
		return Mem{Base: Load(Param(slice).Base(), GP64()), Index: position, Scale: 1}
	}
	return row{
		dst: at("dst"), src: at("src"), above: at("above"),
		position: position, length: Load(Param("dst").Len(), GP64()), step: Load(Param("step"), GP64()),
	}
}

// loop runs body at least once, which an empty row's slack allows.
func (r row) loop(step Op, body func()) {
	Label("loop")
	body()
	ADDQ(step, r.position)
	CMPQ(r.position, r.length)
	JB(LabelRef("loop"))
	VZEROUPPER()
	RET()
}

func zero() VecVirtual {
	v := XMM()
	VPXOR(v, v, v)
	return v
}

func sub() {
	r, left := begin("undoSubAVX2"), zero()
	r.loop(r.step, func() {
		VPADDB(r.src, left, left)
		VMOVQ(left, r.dst)
	})
}

func up() {
	r, sum := begin("undoUpAVX2"), YMM()
	r.loop(U8(32), func() {
		VMOVDQU(r.above, sum)
		VPADDB(r.src, sum, sum)
		VMOVDQU(sum, r.dst)
	})
}

// average works on complements, because VPAVGB rounds up and the filter rounds down.
func average() {
	r, ones, notLeft, t := begin("undoAverageAVX2"), XMM(), XMM(), XMM()
	VPCMPEQB(ones, ones, ones)
	VMOVDQA(ones, notLeft)
	r.loop(r.step, func() {
		VPXOR(r.above, ones, t)
		VPAVGB(t, notLeft, notLeft)
		VPSUBB(r.src, notLeft, notLeft)
		VPXOR(notLeft, ones, t)
		VMOVQ(t, r.dst)
	})
}

// paeth follows the Go function of that name, in 16-bit lanes.
func paeth() {
	r, left, corner := begin("undoPaethAVX2"), zero(), zero()
	up, residual, pivot, low, high, underHigh, overLow := XMM(), XMM(), XMM(), XMM(), XMM(), XMM(), XMM()
	r.loop(r.step, func() {
		VPMOVZXBW(r.above, up)
		VPMOVZXBW(r.src, residual)
		VPADDW(corner, corner, pivot)
		VPADDW(corner, pivot, pivot)
		VPSUBW(up, pivot, pivot)

		VPSUBW(left, pivot, pivot)
		VPMINSW(left, up, low)
		VPMAXSW(left, up, high)
		VPCMPGTW(pivot, high, underHigh)
		VPCMPGTW(low, pivot, overLow)
		VPBLENDVB(underHigh, corner, low, left)
		VPBLENDVB(overLow, left, high, left)
		VPADDB(residual, left, left) // wraps, and leaves the high bytes zero

		VPACKUSWB(left, left, residual)
		VMOVQ(residual, r.dst)
		VMOVDQA(up, corner)
	})
}
