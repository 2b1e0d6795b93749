package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// refiner emits bandRun.refine for a run of blocks. PDEP finds where a run of zeros ends and POPCNT counts
// the correction bits on the way, so no loop visits single coefficients.
type refiner struct {
	*bandReader
	zeros, known gpr // the coefficients still ahead
	corrections  gpr // the block's correction bits so far, the first one highest
	created      Mem // the coefficients that became nonzero
}

// maxPassed is how many correction bits may follow a symbol of at most 17 bits, and leave enough of a word for the next lookup.
const maxPassed = 57 - 17 - 10

func refineBands(kept bool) {
	r := refiner{bandReader: startBands("refine", kept), zeros: GP64(), known: GP64(), corrections: GP64(), created: AllocLocal(8)}
	endOfBand, rest, ended, next := newLabel("endOfBand"), newLabel("rest"), newLabel("ended"), newLabel("next")

	blockLoop := here("block")
	r.clampBit()
	r.loadKnown()
	MOVQ(U32(0), r.created)
	if kept {
		XORL(r.corrections.As32(), r.corrections.As32())
	}
	CMPQ(r.emptyBands, Imm(0))
	JNE(r.cold.add("empty", func() {
		DECQ(r.emptyBands)
		if kept {
			TESTQ(r.known, r.known)
			JZ(next)
		}
		JMP(rest)
	}))
	ANDNQ(r.run("band"), r.known, r.zeros)
	r.peek(r.ahead)

	symbolLoop := here("symbol")
	word := r.lookUp()
	found := here("found")
	target, bits := r.symbolByte("run"), r.symbolByte("bits")
	CMPL(target.As32(), Imm(uint64(constantOf("endOfBand"))))
	JE(endOfBand)
	TESTL(bits.As32(), bits.As32())
	JZ(r.cold.add("long", func() {
		r.lookUpLong(word)
		JMP(found)
	}))
	ADDQ(bits, r.bit)
	r.findTarget(target)
	r.create(target, word, bits)
	SHLXQ(bits, word, word)
	r.passTo(target, word)
	MOVQ(r.zeros, word)
	ORQ(r.known, word)
	JNZ(symbolLoop)
	JMP(ended)

	place(endOfBand)
	ADDQ(bits, r.bit)
	r.noteEmptyBands(word)
	place(rest)
	count := GP64()
	POPCNTQ(r.known, count)
	r.readCorrections(count)

	place(ended)
	if kept {
		r.correct()
	}
	mask, created := GP64(), GP64()
	MOVQ(r.nonzero, mask)
	MOVQ(r.created, created)
	ORQ(created, Mem{Base: mask})
	place(next)
	r.finish(blockLoop)
}

func (r refiner) loadKnown() {
	MOVQ(r.nonzero, r.known)
	MOVQ(Mem{Base: r.known}, r.known)
	ANDQ(r.run("band"), r.known)
}

// findTarget turns a run of zeros into the bit of the zero coefficient that follows it, or 0 if the band has none.
func (r refiner) findTarget(run gpr) {
	one := GP64()
	MOVL(U32(1), one.As32())
	SHLXL(run.As32(), one.As32(), run.As32())
	PDEPQ(r.zeros, run, run)
}

// create makes the target nonzero, unless the symbol only passes zeros.
func (r refiner) create(target, word, bits gpr) {
	done := newLabel("created")
	CMPB(r.symbolField("size"), Imm(0))
	JE(done)
	ORQ(target, r.created)
	if r.kept {
		position, value := r.entry, GP64()
		TZCNTQ(target, position)
		JC(done)
		LEAL(Mem{Base: bits, Disp: -1}, value.As32())
		SHLXQ(value, word, value)
		SHRQ(Imm(63), value)
		MOVWLZX(indexed(r.run("ones"), value, 2), value.As32())
		r.storeCoefficient(value, position)
	}
	place(done)
}

// passTo moves past the target and the correction bits before it, which start word.
func (r refiner) passTo(target, word gpr) {
	count, passed := GP64(), newLabel("passed")
	BLSMSKQ(target, target)
	MOVQ(r.known, count)
	ANDQ(target, count)
	ANDNQ(r.zeros, target, r.zeros)
	XORQ(count, r.known)
	POPCNTQ(count, count)
	CMPL(count.As32(), Imm(maxPassed))
	JA(r.cold.add("many", func() {
		r.readCorrections(count)
		r.peek(r.ahead)
		JMP(passed)
	}))
	SHLXQ(count, word, r.ahead)
	r.takeCorrections(word, count)
	place(passed)
}

// takeCorrections moves past correction bits at the top of word.
func (r refiner) takeCorrections(word, count gpr) {
	ADDQ(count, r.bit)
	if r.kept {
		topBits(word, count, word, GP64())
		SHLXQ(count, r.corrections, r.corrections)
		ORQ(word, r.corrections)
	}
}

// readCorrections moves past any number of correction bits. Half of them always fit a word.
func (r refiner) readCorrections(count gpr) {
	if !r.kept {
		ADDQ(count, r.bit)
		return
	}
	word, few := GP64(), newLabel("few")
	CMPL(count.As32(), Imm(57))
	JA(r.cold.add("half", func() {
		half := GP64()
		MOVL(U32(32), half.As32())
		SUBL(half.As32(), count.As32())
		r.peek(word)
		r.takeCorrections(word, half)
		JMP(few)
	}))
	place(few)
	r.peek(word)
	r.takeCorrections(word, count)
}

// correct moves each coefficient whose correction bit is set away from zero.
func (r refiner) correct() {
	bits, temp, mask := r.corrections, GP64(), GP64()
	r.loadKnown()
	POPCNTQ(r.known, temp)
	NEGL(temp.As32())
	SHLXQ(temp, bits, bits)
	BSWAPQ(bits)
	for i, pattern := range []uint64{0x5555555555555555, 0x3333333333333333, 0x0F0F0F0F0F0F0F0F} { // reverse each byte
		MOVQ(U64(pattern), mask)
		ANDNQ(bits, mask, temp)
		ANDQ(mask, bits)
		SHRQ(Imm(1<<i), temp)
		SHLQ(Imm(1<<i), bits)
		ORQ(temp, bits)
	}
	PDEPQ(r.known, bits, bits)

	all, one := YMM(), YMM()
	VMOVQ(bits, all.AsX())
	VPBROADCASTQ(all.AsX(), all)
	VPBROADCASTW(r.run("ones").Offset(2), one)
	for offset := 0; offset < sizeOf("block"); offset += 32 {
		coefficients := Mem{Base: r.block, Disp: offset}
		chosen := apply(variadic(VPAND), r.order("maskBits").Offset(offset), apply(VPSHUFB, r.order("maskBytes").Offset(offset), all))
		change := apply(variadic(VPSIGNW), coefficients, apply(variadic(VPSIGNW), chosen, one))
		VMOVDQU(apply(VPADDW, coefficients, change), coefficients)
	}
}
