package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// unstuff copies a vector at a time, and after a stuffed byte starts again behind it.
func unstuff() {
	kernel("unstuffAVX2")
	dst, src := Load(Param("dst").Base(), GP64()), Load(Param("src").Base(), GP64())
	lastWrite, lastRead := Load(Param("dst").Len(), GP64()), Load(Param("src").Len(), GP64())
	SUBQ(Imm(32), lastWrite)
	SUBQ(Imm(33), lastRead)
	read, written, found := GP64(), GP64(), GP64()
	XORL(read.As32(), read.As32())
	XORL(written.As32(), written.As32())
	ones, bytes := repeated(0xFFFFFFFF), YMM()
	special, done := newLabel("special"), newLabel("done")

	loop := here("loop")
	CMPQ(read, lastRead)
	JG(done)
	CMPQ(written, lastWrite)
	JG(done)
	VMOVDQU(Mem{Base: src, Index: read, Scale: 1}, bytes)
	VMOVDQU(bytes, Mem{Base: dst, Index: written, Scale: 1})
	VPMOVMSKB(apply(VPCMPEQB, ones, bytes), found.As32())
	TESTL(found.As32(), found.As32())
	JNZ(special)
	ADDQ(Imm(32), read)
	ADDQ(Imm(32), written)
	JMP(loop)

	place(special)
	TZCNTL(found.As32(), found.As32())
	ADDQ(found, read)
	ADDQ(found, written)
	CMPB(Mem{Base: src, Index: read, Scale: 1, Disp: 1}, Imm(0))
	JNE(done)
	ADDQ(Imm(2), read)
	INCQ(written)
	JMP(loop)

	place(done)
	Store(read, Return("read"))
	Store(written, Return("written"))
	VZEROUPPER()
	RET()
}
