package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// doubleRow emits doubleRowPortable, 64 pixels at a time. A multiply-add of neighbouring bytes
// gives every fourth pixel, so four of them, from three loads a byte apart, give all.
func doubleRow() {
	kernel("doubleRowAVX2")
	dst, length := Load(Param("dst").Base(), GP64()), Load(Param("dst").Len(), GP64())
	near, far := Load(Param("near").Base(), GP64()), Load(Param("far").Base(), GP64())
	type phase struct{ near, far, bias VecVirtual }
	newPhase := func(weights uint32, biasName string) phase {
		bias := YMM()
		VMOVQ(Load(Param(biasName), GP64()), bias.AsX())
		VPBROADCASTW(bias.AsX(), bias)
		return phase{repeated(3 * weights), repeated(weights), bias}
	}
	even, odd := newPhase(0x03010301, "evenBias"), newPhase(0x01030103, "oddBias")
	pixels := func(p phase, offset int) VecVirtual {
		sum := p.bias
		for _, row := range []struct{ samples, weights Register }{{near, p.near}, {far, p.far}} {
			samples := YMM()
			VMOVDQU(Mem{Base: row.samples, Disp: offset}, samples)
			sum = apply(VPADDW, sum, apply(VPMADDUBSW, row.weights, samples))
		}
		return apply(VPSRLW, Imm(4), sum)
	}
	pixelPairs := func(offset int) VecVirtual {
		return apply(variadic(VPOR), pixels(even, offset), apply(VPSLLW, Imm(8), pixels(odd, offset+1)))
	}

	loop := here("loop")
	first, second := pixelPairs(0), pixelPairs(1)
	for i, quarters := range []VecVirtual{apply(VPUNPCKLWD, second, first), apply(VPUNPCKHWD, second, first)} {
		VMOVDQU(quarters.AsX(), Mem{Base: dst, Disp: 16 * i})
		VEXTRACTI128(Imm(1), quarters, Mem{Base: dst, Disp: 32 + 16*i})
	}
	ADDQ(Imm(32), near)
	ADDQ(Imm(32), far)
	ADDQ(Imm(64), dst)
	SUBQ(Imm(64), length)
	JG(loop)
	VZEROUPPER()
	RET()
}

// convertYCbCr emits convertYCbCrPortable, 32 pixels at a time. Factors above one are split into one and a rest that fits a word.
func convertYCbCr() {
	kernel("convertYCbCrAVX2")
	x, length := GP64(), Load(Param("r").Len(), GP64())
	rows := map[string]Mem{}
	for _, name := range []string{"r", "g", "b", "y", "cb", "cr"} {
		rows[name] = Mem{Base: Load(Param(name).Base(), GP64()), Index: x, Scale: 1}
	}
	// With 15 fractional bits, these two round as the 16-bit factors do for every input.
	redRest, blueRest := repeatedWords(13173, 13173), repeatedWords(25297, 25297)
	greenRest, half := repeatedWords(-22554, 1<<16-46802), repeated(1<<15)
	zero, middle := repeated(0), repeatedWords(128, 128)
	XORL(x.As32(), x.As32())

	loop := here("loop")
	var halves [2][3]VecVirtual
	for i, unpack := range []func(...Op){VPUNPCKLBW, VPUNPCKHBW} {
		words := func(name string) VecVirtual {
			bytes := YMM()
			VMOVDQU(rows[name], bytes)
			return apply(unpack, zero, bytes)
		}
		luma, blue, red := words("y"), apply(VPSUBW, middle, words("cb")), apply(VPSUBW, middle, words("cr"))
		green := func(unpack func(...Op)) VecVirtual {
			return apply(VPSRAD, Imm(16), apply(VPADDD, half, apply(VPMADDWD, greenRest, apply(unpack, red, blue))))
		}
		halves[i][1] = apply(VPADDW, apply(VPACKSSDW, green(VPUNPCKHWD), green(VPUNPCKLWD)), apply(VPSUBW, red, luma))
		halves[i][0] = apply(VPADDW, apply(VPMULHRSW, redRest, red), apply(VPADDW, red, luma))
		halves[i][2] = apply(VPADDW, apply(VPMULHRSW, blueRest, blue), apply(VPADDW, blue, luma))
	}
	for i, name := range []string{"r", "g", "b"} {
		VMOVDQU(apply(VPACKUSWB, halves[1][i], halves[0][i]), rows[name])
	}
	ADDQ(Imm(32), x)
	CMPQ(x, length)
	JB(loop)
	VZEROUPPER()
	RET()
}
