package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The lockstep kernels need all fifteen registers, so they name them: three for each lane, and three to share.
var (
	laneRegisters = [][3]gpr{{RSI, RDI, RBP}, {RDX, R8, R9}, {R10, R11, R12}, {R13, R14, R15}}
	a, b, c       = gpr(RAX), gpr(RBX), gpr(RCX)
)

// lookupEntry addresses an entry of one of a lookup's tables, given a state's table address and the entry's number.
func lookupEntry(table string, address, entry gpr) Mem {
	return Mem{Base: address, Index: entry, Scale: 2, Disp: offsetOf("lookup", table) - (64 - constantOf("acLookupBits"))}
}

// lane is the variables of one stream in decodeLanes.
type lane struct {
	ahead  gpr // the next bits, then a one whose place counts the bits used since source, then zeros
	state  gpr
	block  gpr
	source Mem
	target Mem
}

// decodeLanes takes a few steps in each lane in turn. No step branches on what it decodes, so the lanes' loads overlap.
func decodeLanes() {
	kernel("decodeLanesAVX2")
	var lanes []lane
	for _, r := range laneRegisters {
		lanes = append(lanes, lane{r[0], r[1], r[2], AllocLocal(8), AllocLocal(8)})
	}
	rounds := AllocLocal(8)
	MOVQ(Load(Param("rounds"), a), rounds)
	Load(Param("lanes"), c)
	for i, l := range lanes {
		l.load(i)
	}

	var cold coldCode
	done := newLabel("done")
	round := here("round")
	for _, l := range lanes {
		CMPQ(l.block, l.target)
		JAE(done)
		l.refill()
	}
	for range constantOf("stepsPerRound") {
		for _, l := range lanes {
			l.step(&cold)
		}
	}
	DECQ(rounds)
	JNZ(round)

	place(done)
	Load(Param("lanes"), c)
	for i, l := range lanes {
		l.save(i)
	}
	VZEROUPPER()
	RET()
	cold.emit()
}

func laneField(i int, name string) Mem { return fieldsOf("lane", c)(name).Offset(i * sizeOf("lane")) }

func (l lane) load(i int) {
	MOVQ(laneField(i, "bit"), a)
	MOVQ(a, b)
	SHRQ(Imm(3), b)
	ADDQ(Load(Param("bytes"), l.ahead), b)
	MOVQ(b, l.source)
	ANDL(Imm(7), a.As32())
	XORL(l.ahead.As32(), l.ahead.As32())
	BTSQ(a, l.ahead)

	IMUL3Q(U32(sizeOf("laneState")), laneField(i, "state"), l.state)
	ADDQ(Load(Param("states"), a), l.state)
	Load(Param("blocks"), a)
	IMUL3Q(U32(sizeOf("block")), laneField(i, "next"), l.block)
	ADDQ(a, l.block)
	IMUL3Q(U32(sizeOf("block")), laneField(i, "target"), b)
	ADDQ(a, b)
	MOVQ(b, l.target)
}

func (l lane) save(i int) {
	MOVQ(l.source, b)
	SUBQ(Load(Param("bytes"), a), b)
	TZCNTQ(l.ahead, a)
	LEAQ(Mem{Base: a, Index: b, Scale: 8}, a)
	MOVQ(a, laneField(i, "bit"))

	SUBQ(Load(Param("states"), a), l.state)
	SHRQ(log2(sizeOf("laneState")), l.state)
	MOVQ(l.state, laneField(i, "state"))
	SUBQ(Load(Param("blocks"), a), l.block)
	SHRQ(log2(sizeOf("block")), l.block)
	MOVQ(l.block, laneField(i, "next"))
}

// refill leaves at least 56 bits ahead.
func (l lane) refill() {
	TZCNTQ(l.ahead, a)
	MOVL(a.As32(), b.As32())
	SHRL(Imm(3), b.As32())
	ADDQ(l.source, b)
	MOVQ(b, l.source)
	MOVQ(Mem{Base: b}, l.ahead)
	BSWAPQ(l.ahead)
	ORQ(Imm(1), l.ahead)
	ANDL(Imm(7), a.As32())
	SHLXQ(a, l.ahead, l.ahead)
}

// step decodes one symbol and stores its coefficient.
func (l lane) step(cold *coldCode) {
	table, entry, number := a, b, c
	stepped := newLabel("stepped")
	MOVQ(fieldsOf("laneState", l.state)("table"), table)
	SHRXQ(table, l.ahead, entry)
	MOVBLZX(lookupEntry("steps", table, entry).Offset(1), number.As32())
	TESTL(number.As32(), number.As32())
	JZ(cold.add("long", func() {
		l.longStep()
		JMP(stepped)
	}))
	l.advance(number)
	MOVBLZX(lookupEntry("steps", table, entry), number.As32())
	MOVWLZX(lookupEntry("offsets", table, entry), table.As32())
	SHRXQ(number, l.ahead, entry)
	NEGL(number.As32())
	SHLXQ(number, l.ahead, l.ahead)
	ADDL(table.As32(), entry.As32())
	l.store(entry, table)
	place(stepped)
}

// advance moves to the state that follows, given twice the number of coefficients passed.
func (l lane) advance(doubled gpr) {
	MOVQ(fieldsOf("laneState", l.state)("self"), l.state)
	LEAQ(Mem{Base: l.state, Index: doubled, Scale: uint8(sizeOf("laneState") / 2)}, l.state)
}

func (l lane) store(value, temp gpr) {
	state := func(name string) Mem {
		return fieldsOf("laneStore", l.state)(name).Offset(offsetOf("machines", "laneStores") - offsetOf("machines", "laneStates"))
	}
	MOVQ(state("place"), temp)
	MOVW(value.As16(), Mem{Base: l.block, Index: temp, Scale: 2})
	ADDQ(state("blockStep"), l.block)
}

// longStep is step for a symbol that the lookup lacks.
func (l lane) longStep() {
	l.refill()
	MOVQ(fieldsOf("laneState", l.state)("table"), a)
	ANDQ(I8(-64), a)
	lookup := fieldsOf("lookup", a)
	askCodebook(lookup("book"), l.ahead, b, c)
	SHLXQ(c, l.ahead, l.ahead)
	MOVBLZX(indexed(lookup("meanings"), b, 2), c.As32())
	MOVBLZX(indexed(lookup("meanings"), b, 2).Offset(1), b.As32())
	NEGB(c.As8())
	l.advance(b)
	extend(l.ahead, c, b, a)
	SHLXQ(c, l.ahead, l.ahead)
	l.store(b, a)
	l.refill()
}
