package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// bandReader emits what the kernels for progressive AC scans share.
// Each kernel comes twice: for blocks that are kept, and for blocks of which only the nonzero mask is.
type bandReader struct {
	kept bool
	cold coldCode

	run          func(string) Mem
	bytes, table Register
	bit, ahead   gpr
	entry        gpr // of the latest symbol
	block        gpr

	nonzero, nonzeroEnd, emptyBands Mem
}

// startBands emits a kernel's preamble. It copies the run to the stack, which frees a register.
func startBands(name string, kept bool) *bandReader {
	if kept {
		kernel(name + "KeptAVX2")
	} else {
		kernel(name + "PassedAVX2")
	}
	size := sizeOf("bandRun")
	copied, source, temp := AllocLocal(size), Load(Param("r"), GP64()), GP64()
	for offset := 0; offset < size; offset += 8 {
		MOVQ(Mem{Base: source, Disp: offset}, temp)
		MOVQ(temp, copied.Offset(offset))
	}
	r := &bandReader{kept: kept, bytes: GP64(), table: GP64(), bit: GP64(), ahead: GP64(), entry: GP64(), block: GP64()}
	r.run = func(name string) Mem { return copied.Offset(offsetOf("bandRun", name)) }
	r.nonzero, r.nonzeroEnd, r.emptyBands = r.run("nonzero"), AllocLocal(8), r.run("emptyBands")
	MOVQ(r.run("bytes"), r.bytes)
	MOVQ(r.run("table"), r.table)
	MOVQ(r.run("bit"), r.bit)
	if kept {
		MOVQ(r.run("blocks"), r.block)
	}
	MOVQ(r.nonzero.Offset(8), temp)
	SHLQ(Imm(3), temp)
	ADDQ(r.nonzero, temp)
	MOVQ(temp, r.nonzeroEnd)
	return r
}

// finish emits the step to the next block, and the kernel's end.
func (r *bandReader) finish(blockLoop LabelRef) {
	temp := GP64()
	if r.kept {
		ADDQ(U32(sizeOf("block")), r.block)
	}
	MOVQ(r.nonzero, temp)
	ADDQ(Imm(8), temp)
	MOVQ(temp, r.nonzero)
	CMPQ(temp, r.nonzeroEnd)
	JB(blockLoop)

	run := fieldsOf("bandRun", Load(Param("r"), GP64()))
	MOVQ(r.bit, run("bit"))
	MOVQ(r.emptyBands, temp)
	MOVQ(temp, run("emptyBands"))
	VZEROUPPER()
	RET()
	r.cold.emit()
}

func (r *bandReader) clampBit() {
	CMPQ(r.bit, r.run("limit"))
	CMOVQGT(r.run("limit"), r.bit)
}

// peek emits stream.peek.
func (r *bandReader) peek(word gpr) {
	phase := GP64()
	MOVQ(r.bit, word)
	SHRQ(Imm(3), word)
	MOVQ(Mem{Base: r.bytes, Index: word, Scale: 1}, word)
	BSWAPQ(word)
	MOVL(r.bit.As32(), phase.As32())
	ANDL(Imm(7), phase.As32())
	SHLXQ(phase, word, word)
}

func (r *bandReader) symbolField(name string) Mem {
	return indexed(fieldsOf("bandTable", r.table)("entries"), r.entry, sizeOf("bandSymbol")).Offset(offsetOf("bandSymbol", name))
}

func (r *bandReader) order(name string) Mem {
	return fieldsOf("bandTable", r.table)("order").Offset(offsetOf("coefficientOrder", name))
}

func (r *bandReader) symbolByte(name string) gpr {
	value := GP64()
	MOVBLZX(r.symbolField(name), value.As32())
	return value
}

// lookUp finds the next symbol's entry, and starts a fresh load of the bits from that symbol on.
// The load is not needed until the next symbol, which keeps it out of the chain from one symbol to the next.
func (r *bandReader) lookUp() (word gpr) {
	MOVQ(r.ahead, r.entry)
	SHRQ(Imm(uint64(64-constantOf("bandLookupBits"))), r.entry)
	word = GP64()
	r.peek(word)
	return word
}

// lookUpLong puts a long code's symbol in the table's spare entry, and makes that the latest.
func (r *bandReader) lookUpLong(word gpr) {
	table, length := fieldsOf("bandTable", r.table), GP64()
	askCodebook(table("book"), word, r.entry, length)
	IMUL3L(U32(1<<(8*offsetOf("bandSymbol", "bits"))|1<<(8*offsetOf("bandSymbol", "length"))), length.As32(), length.As32())
	ADDL(indexed(table("meanings"), r.entry, sizeOf("bandSymbol")), length.As32())
	MOVL(U32(1<<constantOf("bandLookupBits")), r.entry.As32())
	MOVL(length.As32(), r.symbolField("bits"))
}

// noteEmptyBands reads the length of a run of empty bands, which counts this block.
func (r *bandReader) noteEmptyBands(word gpr) {
	extra, count, size := GP64(), GP64(), r.symbolByte("size")
	SHLXQ(r.symbolByte("length"), word, extra)
	topBits(extra, size, count, GP64())
	BTSQ(size, count)
	DECQ(count)
	MOVQ(count, r.emptyBands)
}

// storeCoefficient stores a value at a position in zigzag order.
func (r *bandReader) storeCoefficient(value, position gpr) {
	at := GP64()
	MOVBLZX(indexed(r.order("places"), position, 1), at.As32())
	MOVW(value.As16(), Mem{Base: r.block, Index: at, Scale: 2})
}

// beginBands emits bandRun.begin for a run of blocks.
func beginBands(kept bool) {
	r := startBands("begin", kept)
	k, nonzero := GP64(), GP64()
	ended, outside, next := newLabel("ended"), newLabel("outside"), newLabel("next")
	r.peek(r.ahead)

	blockLoop := here("block")
	CMPQ(r.emptyBands, Imm(0))
	JNE(r.cold.add("empty", func() {
		DECQ(r.emptyBands)
		JMP(next)
	}))
	r.clampBit()
	MOVQ(r.run("first"), k)
	XORL(nonzero.As32(), nonzero.As32())

	symbolLoop := here("symbol")
	word := r.lookUp()
	found, placed := here("found"), newLabel("placed")
	bits := r.symbolByte("bits")
	SHLXQ(bits, word, r.ahead)
	ADDQ(bits, r.bit)
	ADDQ(r.symbolByte("run"), k)
	CMPQ(k, r.run("last"))
	JA(outside)
	size := r.symbolByte("size")
	TESTL(size.As32(), size.As32())
	JZ(r.cold.add("valueless", func() {
		CMPB(r.symbolField("bits"), Imm(0))
		JNE(placed)
		r.lookUpLong(word)
		JMP(found)
	}))
	BTSQ(k, nonzero)
	if kept {
		value := GP64()
		SHLXQ(r.symbolByte("length"), word, word)
		extend(word, size, value, GP64())
		MOVQ(r.run("shift"), size)
		SHLXL(size.As32(), value.As32(), value.As32())
		r.storeCoefficient(value, k)
	}
	place(placed)
	INCQ(k)
	CMPQ(k, r.run("last"))
	JBE(symbolLoop)
	JMP(ended)

	place(outside)
	CMPB(r.symbolField("run"), Imm(uint64(constantOf("endOfBand"))))
	JNE(ended)
	r.noteEmptyBands(word)
	place(ended)
	mask := GP64()
	MOVQ(r.nonzero, mask)
	ORQ(nonzero, Mem{Base: mask})
	place(next)
	r.finish(blockLoop)
}
