package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// scoutLane is the variables of one stream in scout. State and slot are offsets from the machines, whose address is in c.
type scoutLane struct {
	mark  gpr // its low byte counts the bits used of word
	state gpr
	slot  Mem
	word  Mem
}

// scout is decodeLanes without the coefficients: it leaps over symbols, and writes down where each block ends.
func scout() {
	kernel("scoutAVX2")
	var lanes []scoutLane
	for i := range constantOf("scoutCount") {
		lanes = append(lanes, scoutLane{laneRegisters[2*i], laneRegisters[2*i+1], AllocLocal(8), AllocLocal(8)})
	}
	rounds := AllocLocal(8)
	MOVQ(Load(Param("rounds"), a), rounds)
	Load(Param("m"), c)
	eachVariable := func(move func(saved Mem, variable Op)) {
		for i, l := range lanes {
			saved := func(name string) Mem {
				return fieldsOf("machines", c)("scouts").Offset(i*sizeOf("scout") + offsetOf("scout", name))
			}
			move(saved("mark"), l.mark.As32())
			move(saved("state"), l.state.As32())
			move(saved("slot"), l.slot)
		}
	}
	eachVariable(func(saved Mem, variable Op) { copy32(saved, variable) })

	var cold coldCode
	for _, l := range lanes {
		l.refill()
	}
	round := here("round")
	steps := constantOf("scoutSteps")
	for turn := range steps {
		for n, l := range lanes {
			phase, word := (turn+n)%steps, Op(l.word)
			if phase == 0 {
				l.refill()
				word = b
			}
			l.step(word)

			stepped := newLabel("stepped")
			short := cold.add("short", func() {
				l.mend()
				JMP(stepped)
			})
			if phase == steps-1 {
				TESTL(b.As32(), b.As32())
				JZ(short)
			} else {
				CMPB(l.mark.As8(), Imm(uint64(64-constantOf("lookupBits"))))
				JA(short)
			}
			place(stepped)
		}
	}
	DECQ(rounds)
	JNZ(round)

	eachVariable(func(saved Mem, variable Op) { copy32(variable, saved) })
	VZEROUPPER()
	RET()
	cold.emit()
}

func copy32(from, to Op) {
	MOVL(from, a.As32())
	MOVL(a.As32(), to)
}

func (l scoutLane) stateField(name string) Mem {
	return indexed(fieldsOf("scoutState", c)(name), l.state, 1)
}

// refill moves the mark's whole bytes out of its low byte, and loads the word there, also into b.
func (l scoutLane) refill() {
	MOVBLZX(l.mark.As8(), b.As32())
	SHRL(Imm(3), b.As32())
	MOVL(l.mark.As32(), a.As32())
	SHRL(Imm(8), a.As32())
	ADDL(b.As32(), a.As32())
	MOVQ(Mem{Base: Load(Param("bytes"), b), Index: a, Scale: 1}, b)
	BSWAPQ(b)
	MOVQ(b, l.word)
	ANDL(Imm(7), l.mark.As32())
	SHLL(Imm(8), a.As32())
	ORL(a.As32(), l.mark.As32())
}

// step leaves in b twice the number of coefficients that it passed.
func (l scoutLane) step(word Op) {
	MOVQ(l.stateField("table"), a)
	SHLXQ(l.mark, word, b)
	lookUp(a, b)
	SUBB(b.As8(), l.mark.As8())
	MOVBLZX(b.As8H(), b.As32())
	l.advance()
}

// advance moves to the state that follows, and to the next slot if that ended a block.
func (l scoutLane) advance() {
	MOVL(l.stateField("self"), l.state.As32())
	LEAL(Mem{Base: l.state, Index: b, Scale: uint8(sizeOf("scoutState") / 2)}, l.state.As32())
	MOVL(l.slot, a.As32())
	MOVL(l.mark.As32(), Mem{Base: c, Index: a, Scale: 1})
	ADDL(l.stateField("slotStep"), a.As32())
	MOVL(a.As32(), l.slot)
}

// mend refills a lane that has too few bits for the next lookup. If that is due to a long step, it takes the real one first.
func (l scoutLane) mend() {
	refill := newLabel("refill")
	TESTL(b.As32(), b.As32())
	JNZ(refill)
	ADDB(Imm(uint64(constantOf("longStep"))), l.mark.As8())
	l.refill()
	SHLXQ(l.mark, b, b)
	// The lane state of the same number knows the lookup.
	MOVQ(l.stateField("table").Offset(offsetOf("machines", "laneStates")-offsetOf("machines", "scoutStates")), a)
	MOVQ(l.state, l.word)
	size, doubled := askLookup(a, b, l.state, c, func(length gpr) { ADDL(length.As32(), l.mark.As32()) })
	ADDL(size.As32(), l.mark.As32())
	MOVL(doubled.As32(), b.As32())
	MOVQ(l.word, l.state)
	Load(Param("m"), c)
	l.advance()
	place(refill)
	l.refill()
}

// sumDC emits surveyor.sumDCPortable.
func sumDC() {
	kernel("sumDCAVX2")
	mark, left := Load(Param("marks").Base(), GP64()), Load(Param("marks").Len(), GP64())
	bytes, dc := Load(Param("bytes"), GP64()), Load(Param("dc"), GP64())
	machines := fieldsOf("machines", Load(Param("m"), GP64()))
	layout := func(name string) Mem { return machines("layout").Offset(offsetOf("mcuLayout", name)) }
	block, used, ahead, table, entry, value := GP64(), GP64(), GP64(), GP64(), GP64(), GP64()
	var cold coldCode
	XORL(block.As32(), block.As32())

	loop, decoded := here("loop"), newLabel("decoded")
	MOVL(Mem{Base: mark}, ahead.As32())
	MOVBLZX(Mem{Base: mark}, used.As32())
	SHRL(Imm(8), ahead.As32())
	LEAL(Mem{Base: used, Index: ahead, Scale: 8}, ahead.As32())
	SHRL(Imm(3), ahead.As32())
	ANDL(Imm(7), used.As32())
	MOVQ(Mem{Base: bytes, Index: ahead, Scale: 1}, ahead)
	BSWAPQ(ahead)
	SHLXQ(used, ahead, ahead)

	IMUL3Q(U32(constantOf("statesPerBlock")*sizeOf("laneState")), block, table)
	MOVQ(indexed(machines("laneStates"), table, 1).Offset(offsetOf("laneState", "table")), table)
	MOVQ(ahead, entry)
	lookUp(table, entry)
	CMPW(entry.As16(), U16(constantOf("longStep")))
	JE(cold.add("long", func() {
		size, _ := askLookup(table, ahead, entry, used, func(length gpr) { SHLXQ(length, ahead, ahead) })
		extend(ahead, size, value, entry)
		JMP(decoded)
	}))
	SHRXQ(entry, ahead, value)
	SHRL(Imm(16), entry.As32())
	ADDL(entry.As32(), value.As32())
	place(decoded)
	MOVBLZX(indexed(layout("member"), block, 1), entry.As32())
	ADDW(value.As16(), Mem{Base: dc, Index: entry, Scale: 2})

	XORL(entry.As32(), entry.As32())
	INCL(block.As32())
	CMPQ(block, layout("blocks"))
	CMOVLEQ(entry.As32(), block.As32())
	ADDQ(U32(sizeOf("mark")), mark)
	DECQ(left)
	JNZ(loop)
	VZEROUPPER()
	RET()
	cold.emit()
}
