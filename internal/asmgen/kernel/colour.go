package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// colours is eight pixels, with a vector for each plane.
type colours [3]VecVirtual

func planesFrom(first Mem, stride Register) [3]Mem {
	return [3]Mem{first, first.Idx(stride, 1), first.Idx(stride, 2)}
}

func loadColours(red Mem, stride Register) (c colours) {
	for i, plane := range planesFrom(red, stride) {
		c[i] = op(VPMOVZXBD, plane)
	}
	return c
}

func (c colours) toFloats() colours {
	return colours{op(VCVTDQ2PS, c[0]), op(VCVTDQ2PS, c[1]), op(VCVTDQ2PS, c[2])}
}

// colourSignature starts the parameters of a function that uses mapColours.
const colourSignature = "func(dst *byte, dstPlaneStride int, red []byte, planeStride int"

// mapColours emits the loop that changes a row of pixels, as dwords, and clamps them to levels.
func mapColours(change func(colours) colours) {
	dst, dstStride, stride := argument("dst"), argument("dstPlaneStride"), argument("planeStride")
	red, end := slice("red", 1)

	next := here("pixels")
	c := change(loadColours(at(red, 0), stride))
	packed, planes := packBytes([]VecVirtual{c[0], c[1], c[2], c[2]})[0], planesFrom(at(dst, 0), dstStride)
	VMOVQ(packed.AsX(), planes[0])
	VMOVHPS(packed.AsX(), planes[1])
	VEXTRACTI128(U8(1), packed, packed.AsX())
	VMOVQ(packed.AsX(), planes[2])
	ADDQ(U8(lanes), dst)
	repeat(next, red, lanes, end)
	leave()
}

// luma is primitive.Luma. It counts from green, whose weight does not fit in a word.
func luma(c colours) VecVirtual {
	red := op(VPMADDWD, dwords(19595), op(VPSUBD, c[1], c[0]))
	blue := op(VPMADDWD, dwords(7471), op(VPSUBD, c[1], c[2]))
	return op(VPADDD, c[1], op(VPSRAD, U8(16), op(VPADDD, dwords(1<<15), op(VPADDD, blue, red))))
}

// blend is primitive.Blend from floats to dwords, which packing will clamp.
func blend(base, level, factor VecVirtual) VecVirtual {
	return op(VCVTTPS2DQ, op(VADDPS, base, op(VMULPS, factor, op(VSUBPS, base, level))))
}

func saturateRow() {
	function("saturateRow", colourSignature+", factor float32)", "blends pixels, rounded up to 8, from their grey.")
	factor := broadcast(inMemory("factor"))
	mapColours(func(c colours) colours {
		grey := op(VCVTDQ2PS, luma(c))
		for i, level := range c.toFloats() {
			c[i] = blend(grey, level, factor)
		}
		return c
	})
}

// turnHueRow makes two functions, because one chain of arithmetic would be too long to overlap with the next.
func turnHueRow() {
	function("toHSVRow", colourSignature+")", "converts pixels, rounded up to 8, to hue, saturation and value.")
	mapColours(toHSV)

	function("toRGBRow", colourSignature+", turn int32)", "adds turn to the hue of pixels, rounded up to 8, and converts them back.")
	turn := broadcast(inMemory("turn"))
	mapColours(func(c colours) colours { return toRGB(op(VPAND, dwords(0xff), op(VPADDD, turn, c[0])), c[1], c[2]) })
}

// toHSV divides by zero for greys, and packing turns the outcome into 0.
func toHSV(c colours) colours {
	f := c.toFloats()
	red, green, blue := f[0], f[1], f[2]
	value := op(VMAXPS, blue, op(VMAXPS, green, red))
	chroma := op(VSUBPS, op(VMINPS, blue, op(VMINPS, green, red)), value)
	middle := op(VMAXPS, op(VMINPS, green, red), op(VMINPS, blue, op(VMAXPS, green, red)))
	shortfall := op(VDIVPS, chroma, op(VSUBPS, middle, value))
	saturation := times255(op(VDIVPS, value, chroma))

	isRed, isGreen := op(VCMPPS, equal, value, red), op(VCMPPS, equal, value, green)
	primary := op(VANDNPS, op(VBLENDVPS, isGreen, floats(2), load(floats(4))), isRed)
	lead := op(VBLENDVPS, isRed, op(VSUBPS, blue, green), op(VBLENDVPS, isGreen, op(VSUBPS, red, blue), op(VSUBPS, green, red)))
	side := op(VANDPS, dwords(-1<<31), lead)
	secondary := op(VADDPS, op(VORPS, floats(1), side), primary)
	circle := op(VDIVPS, floats(6), op(VSUBPS, op(VXORPS, side, shortfall), secondary))
	VADDPS(op(VANDPS, floats(1), op(VCMPPS, less, floats(0), circle)), circle, circle)
	return colours{times255(circle), saturation, op(VCVTTPS2DQ, value)}
}

// times255 truncates the exact product, which a fused multiply-subtract compares with the rounded one's whole part.
func times255(x VecVirtual) VecVirtual {
	const towardZero = U8(3)
	whole := op(VROUNDPS, towardZero, op(VMULPS, floats(255), x))
	VFMSUB132PS(floats(255), whole, x)
	return op(VPADDD, op(VCMPPS, less, floats(0), x), op(VCVTTPS2DQ, whole))
}

func toRGB(hue, saturation, value VecVirtual) colours {
	const sixth = 255
	angle, chroma := op(VPMULLW, dwords(6), hue), op(VCVTDQ2PS, op(VPMULLW, saturation, value))
	away := func(sixths int32) VecVirtual { return op(VPABSD, op(VPSUBD, dwords(sixths*sixth), angle)) }
	c := colours{
		op(VPSUBUSW, away(3), load(dwords(2*sixth))),
		op(VPSUBUSW, dwords(sixth), away(2)),
		op(VPSUBUSW, dwords(sixth), away(4)),
	}
	for i, fade := range c {
		loss := op(VMULPS, chroma, op(VCVTDQ2PS, op(VPMINSD, dwords(sixth), fade)))
		c[i] = op(VPSUBD, op(VCVTTPS2DQ, op(VADDPS, floats(0.5), op(VMULPS, floats(1.0/(255*sixth)), loss))), value)
	}
	return c
}
