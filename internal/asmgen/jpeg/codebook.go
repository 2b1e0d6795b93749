package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// askCodebook emits codebook.decode for the bits at the top of ahead. It compares all the limits at once.
func askCodebook(book Mem, ahead, symbol, length gpr) {
	field := func(name string) Mem { return book.Offset(offsetOf("codebook", name)) }
	top, reached := YMM(), YMM()
	RORXQ(Imm(48), ahead, symbol)
	VMOVD(symbol.As32(), top.AsX())
	VPBROADCASTW(top.AsX(), top)
	VPMAXUW(field("limits"), top, reached)
	VPCMPEQW(top, reached, reached)
	VPMOVMSKB(reached, length.As32())
	POPCNTL(length.As32(), length.As32())
	SHRL(Imm(1), length.As32())

	done := newLabel("decoded")
	XORL(symbol.As32(), symbol.As32())
	CMPL(length.As32(), Imm(16))
	JE(done)
	MOVL(length.As32(), symbol.As32())
	NOTL(symbol.As32())
	SHRXQ(symbol, ahead, symbol)
	ADDB(indexed(field("deltas"), length, 1), symbol.As8())
	MOVBLZX(symbol.As8(), symbol.As32())
	MOVBLZX(indexed(field("symbols"), symbol, 1), symbol.As32())
	INCL(length.As32())
	place(done)
}

// topBits emits value = the top count bits of ahead, for a count from 0 to 63.
func topBits(ahead, count, value, temp gpr) {
	MOVQ(ahead, value)
	SHRQ(Imm(1), value)
	MOVL(count.As32(), temp.As32())
	NOTL(temp.As32())
	SHRXQ(temp, value, value)
}

// extend emits the function of that name.
func extend(ahead, size, value, temp gpr) {
	topBits(ahead, size, value, temp)
	MOVQ(ahead, temp)
	NOTQ(temp)
	SARQ(Imm(63), temp)
	BZHIQ(size, temp, temp)
	SUBQ(temp, value)
}

// lookUp replaces the bits ahead with their entry in a table.
func lookUp(table, ahead gpr) {
	SHRQ(Imm(uint64(64-constantOf("lookupBits"))), ahead)
	MOVL(Mem{Base: table, Index: ahead, Scale: uint8(sizeOf("entry"))}, ahead.As32())
}

// askLookup emits the long way of lookup.decode, given the lookup's address. It calls pass with the code's length,
// and returns two of its registers: the number of extra bits, and twice the number of coefficients passed.
func askLookup(table, ahead, symbol, length gpr, pass func(length gpr)) (size, doubled gpr) {
	lookup := fieldsOf("lookup", table)
	askCodebook(lookup("book"), ahead, symbol, length)
	pass(length)
	size, doubled = length, symbol
	MOVBLZX(indexed(lookup("meanings"), symbol, 2), size.As32())
	NEGB(size.As8())
	MOVBLZX(indexed(lookup("meanings"), symbol, 2).Offset(1), doubled.As32())
	return size, doubled
}
