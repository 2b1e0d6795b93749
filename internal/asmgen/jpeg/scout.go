package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// scoutLane is the variables of one stream in scout. State and slot are offsets from the machines, whose address is in c.
type scoutLane struct {
	mark  gpr // its low byte counts the bits used of word
	state gpr
	slot  gpr
	word  Mem
}

// scout is decodeLanes without the coefficients: it leaps over symbols, and writes down where each block ends.
func scout() {
	kernel("scoutAVX2")
	var lanes []scoutLane
	for _, r := range laneRegisters {
		lanes = append(lanes, scoutLane{r[0], r[1], r[2], AllocLocal(8)})
	}
	rounds := AllocLocal(8)
	MOVQ(Load(Param("rounds"), a), rounds)
	Load(Param("m"), c)
	eachVariable := func(move func(saved Mem, variable Register)) {
		for i, l := range lanes {
			saved := func(name string) Mem {
				return fieldsOf("machines", c)("scouts").Offset(i*sizeOf("scout") + offsetOf("scout", name))
			}
			move(saved("mark"), l.mark.As32())
			move(saved("state"), l.state.As32())
			move(saved("slot"), l.slot.As32())
		}
	}
	eachVariable(func(saved Mem, variable Register) { MOVL(saved, variable) })

	var cold coldCode
	round := here("round")
	steps := constantOf("stepsPerRound")
	for i := range steps {
		for _, l := range lanes {
			if i == 0 {
				l.refill()
				l.step(b)
			} else {
				l.step(l.word)
			}
			if i == steps-1 { // a symbol that the lookup lacks has only held the lane in place
				stepped := newLabel("stepped")
				TESTL(b.As32(), b.As32())
				JZ(cold.add("long", func() {
					l.longStep()
					JMP(stepped)
				}))
				place(stepped)
			}
		}
	}
	DECQ(rounds)
	JNZ(round)

	eachVariable(func(saved Mem, variable Register) { MOVL(variable, saved) })
	VZEROUPPER()
	RET()
	cold.emit()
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
	table, entry := a, b
	MOVQ(l.stateField("table"), table)
	SHLXQ(l.mark, word, entry)
	SHRXQ(table, entry, entry)
	SUBB(lookupEntry("steps", table, entry), l.mark.As8())
	MOVBLZX(lookupEntry("steps", table, entry).Offset(1), b.As32())
	l.advance()
}

// advance moves to the state that follows, and to the next slot if that ended a block.
func (l scoutLane) advance() {
	MOVL(l.stateField("self"), l.state.As32())
	LEAL(Mem{Base: l.state, Index: b, Scale: uint8(sizeOf("scoutState") / 2)}, l.state.As32())
	MOVL(l.mark.As32(), Mem{Base: c, Index: l.slot, Scale: 1})
	ADDL(l.stateField("slotStep"), l.slot.As32())
}

// longStep borrows the slot's and the state's registers.
func (l scoutLane) longStep() {
	l.refill()
	SHLXQ(l.mark, b, b)
	// The lane state of the same number knows the lookup.
	laneStates := offsetOf("machines", "laneStates") - offsetOf("machines", "scoutStates")
	MOVQ(indexed(fieldsOf("laneState", c)("table"), l.state, 1).Offset(laneStates), a)
	ANDQ(I8(-64), a)
	MOVQ(l.slot, l.word)
	lookup, symbol, length := fieldsOf("lookup", a), l.slot, c
	askCodebook(lookup("book"), b, symbol, length)
	ADDL(length.As32(), l.mark.As32())
	SUBB(indexed(lookup("meanings"), symbol, 2), l.mark.As8())
	MOVBLZX(indexed(lookup("meanings"), symbol, 2).Offset(1), b.As32())
	MOVQ(l.word, l.slot)
	Load(Param("m"), c)
	l.advance()
}
