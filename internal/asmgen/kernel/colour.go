package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const wordLanes = 2 * lanes

// colours is 16 pixels, with a vector of words for each plane.
type colours [3]VecVirtual

func planesFrom(first Mem, stride Register) [3]Mem {
	return [3]Mem{first, first.Idx(stride, 1), first.Idx(stride, 2)}
}

func loadColours(red Mem, stride Register) (c colours) {
	for i, plane := range planesFrom(red, stride) {
		c[i] = op(VPMOVZXBW, plane)
	}
	return c
}

// storeWords clamps 16 words to levels.
func storeWords(v VecVirtual, dst Mem) {
	VMOVDQU(op(VPERMQ, U8(0b10_00), op(VPACKUSWB, v, v)).AsX(), dst)
}

// widener joins half of the words of two vectors into dwords.
type widener func(high Op, low VecVirtual) VecVirtual

// inDwords emits work for each half of some words, and packs the results into words again.
func inDwords(work func(join widener) VecVirtual) VecVirtual {
	first := work(func(high Op, low VecVirtual) VecVirtual { return op(VPUNPCKLWD, high, low) })
	second := work(func(high Op, low VecVirtual) VecVirtual { return op(VPUNPCKHWD, high, low) })
	return op(VPACKSSDW, second, first)
}

func (join widener) floats(unsigned VecVirtual) VecVirtual {
	return op(VCVTDQ2PS, join(words(0), unsigned))
}

// colourSignature starts the parameters of a function that uses mapColours.
const colourSignature = "func(dst *byte, dstPlaneStride int, red []byte, planeStride int"

// mapColours emits the loop that changes a row of pixels, and clamps them to levels.
func mapColours(change func(colours) colours) {
	dst, dstStride, stride := argument("dst"), argument("dstPlaneStride"), argument("planeStride")
	red, end := slice("red", 1)

	next := here("pixels")
	changed := change(loadColours(at(red, 0), stride))
	for i, plane := range planesFrom(at(dst, 0), dstStride) {
		storeWords(changed[i], plane)
	}
	ADDQ(U8(wordLanes), dst)
	repeat(next, red, wordLanes, end)
	leave()
}

// luma is primitive.Luma. It counts from green, whose weight does not fit in a word.
func luma(c colours) VecVirtual {
	const redWeight, blueWeight = 19595, 7471
	red, blue := op(VPSUBW, c[1], c[0]), op(VPSUBW, c[1], c[2])
	return op(VPADDW, c[1], inDwords(func(join widener) VecVirtual {
		return op(VPSRAD, U8(16), op(VPADDD, dwords(1<<15), op(VPMADDWD, dwords(blueWeight<<16|redWeight), join(blue, red))))
	}))
}

// wholeFloats is the float32 from which on the low bits count whole numbers, and wholeFloatBits is its encoding.
const (
	wholeFloats    = 1 << 23
	wholeFloatBits = 0x4b00_0000
)

// blender returns primitive.Blend from one base, but for the clamp.
func blender(base, factor VecVirtual) func(level VecVirtual) VecVirtual {
	exponent := load(words(wholeFloatBits >> 16))
	var raised, bases []VecVirtual
	for _, unpack := range []any{VPUNPCKLWD, VPUNPCKHWD} {
		v := op(unpack, exponent, base)
		raised, bases = append(raised, v), append(bases, op(VSUBPS, floats(wholeFloats), v))
	}
	return func(level VecVirtual) VecVirtual {
		half := -1
		return inDwords(func(join widener) VecVirtual {
			half++
			return op(VCVTTPS2DQ, op(VADDPS, bases[half], op(VMULPS, factor, op(VSUBPS, raised[half], join(exponent, level)))))
		})
	}
}

func saturateRow() {
	function("saturateRow", colourSignature+", factor float32)", "blends pixels, rounded up to 16, from their grey.")
	factor := broadcast(inMemory("factor"))
	mapColours(func(c colours) colours {
		blend := blender(luma(c), factor)
		return colours{blend(c[0]), blend(c[1]), blend(c[2])}
	})
}

// turnHueRow makes two functions, because one chain of arithmetic would be too long to overlap with the next.
func turnHueRow() {
	function("toHSVRow", colourSignature+")", "converts pixels, rounded up to 16, to hue, saturation and value. A grey gets any hue.")
	mapColours(toHSV)

	function("toRGBRow", colourSignature+", turn int32)", "adds turn to the hue of pixels, rounded up to 16, and converts them back.")
	turn := op(VPBROADCASTW, broadcast(inMemory("turn")).AsX())
	mapColours(func(c colours) colours { return toRGB(op(VPAND, words(0xff), op(VPADDW, turn, c[0])), c[1], c[2]) })
}

func toHSV(c colours) colours {
	red, green, blue := c[0], c[1], c[2]
	lower, higher := op(VPMINSW, green, red), op(VPMAXSW, green, red)
	value, least, middle := op(VPMAXSW, blue, higher), op(VPMINSW, blue, lower), op(VPMAXSW, lower, op(VPMINSW, blue, higher))
	chroma := op(VPSUBW, least, value)

	isRed, isGreen := op(VPCMPEQW, value, red), op(VPCMPEQW, value, green)
	primary := op(VPANDN, op(VPBLENDVB, isGreen, words(2), load(words(4))), isRed)
	ahead := op(VPBLENDVB, isRed, green, op(VPBLENDVB, isGreen, blue, red))
	side := op(VPOR, words(1), op(VPCMPGTW, ahead, middle))
	secondary, shortfall := op(VPADDW, side, primary), op(VPSIGNW, side, op(VPSUBW, middle, value))

	hue := inDwords(func(join widener) VecVirtual {
		const scale = 1 << 16 // signed words go in high halves
		signed := func(v VecVirtual) VecVirtual { return op(VCVTDQ2PS, join(v, zeros())) }
		sixths := op(VSUBPS, op(VDIVPS, join.floats(chroma), signed(shortfall)), signed(secondary))
		circle := op(VDIVPS, floats(6*scale), sixths)
		return times255(op(VADDPS, op(VANDPS, floats(1), op(VCMPPS, less, floats(0), circle)), circle))
	})
	saturation := inDwords(func(join widener) VecVirtual { return times255(op(VDIVPS, join.floats(value), join.floats(chroma))) })
	return colours{hue, op(VPSUBW, op(VPCMPEQW, value, chroma), saturation), value}
}

// times255 truncates the exact product, by rounding it once with a half taken off.
// That may give -1 for 0, and gives 254 for 255.
func times255(x VecVirtual) VecVirtual {
	VFMADD132PS(floats(255), load(floats(wholeFloats-0.5)), x)
	return op(VPSUBD, dwords(wholeFloatBits), x)
}

func toRGB(hue, saturation, value VecVirtual) colours {
	const sixth = 255
	angle, chroma := op(VPMULLW, words(6), hue), op(VPMULLW, saturation, value)
	away := func(sixths uint16) VecVirtual { return op(VPABSW, op(VPSUBW, words(sixths*sixth), angle)) }
	fades := colours{
		op(VPSUBUSW, away(3), load(words(2*sixth))),
		op(VPSUBUSW, words(sixth), away(2)),
		op(VPSUBUSW, words(sixth), away(4)),
	}
	// One plane does not fade and one fades in full. Only the third needs more than words.
	partial := load(words(1<<16 - sixth))
	for _, fade := range fades {
		VPMINSW(words(sixth), fade, fade)
		VPADDW(fade, partial, partial)
	}
	fullLoss := op(VPMULHUW, words(257), op(VPADDW, words(128), chroma))
	low, high := op(VPMULLW, partial, chroma), op(VPMULHUW, partial, chroma)
	partialLoss := inDwords(func(join widener) VecVirtual {
		return op(VCVTTPS2DQ, op(VADDPS, floats(0.5), op(VMULPS, floats(1.0/(255*sixth)), op(VCVTDQ2PS, join(high, low)))))
	})
	var c colours
	for i, fade := range fades {
		loss := op(VPBLENDVB, op(VPCMPEQW, words(sixth), fade), fullLoss, op(VPSIGNW, fade, partialLoss))
		c[i] = op(VPSUBW, loss, value)
	}
	return c
}
