package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The lockstep kernels need all fifteen registers, so they name them: twelve for the lanes, and three to share.
var (
	laneRegisters = []gpr{RSI, RDI, RBP, RDX, R8, R9, R10, R11, R12, R13, R14, R15}
	a, b, c       = gpr(RAX), gpr(RBX), gpr(RCX)
)

// lane is the variables of one stream in decodeLanes.
type lane struct {
	ahead  gpr // the next bits, then a one whose place counts the bits used since source, then zeros
	state  gpr
	block  gpr
	value  VecVirtual // the latest coefficient, not yet stored
	source Mem
	target Mem
}

// decodeLanes takes a step in each lane in turn. No step branches on what it decodes, so the lanes' loads overlap.
func decodeLanes() {
	kernel("decodeLanesAVX2")
	var lanes []lane
	for i := range constantOf("laneCount") {
		lanes = append(lanes, lane{laneRegisters[3*i], laneRegisters[3*i+1], laneRegisters[3*i+2], XMM(), AllocLocal(8), AllocLocal(8)})
	}
	rounds := AllocLocal(8)
	MOVQ(Load(Param("rounds"), a), rounds)
	Load(Param("lanes"), c)
	for i, l := range lanes {
		l.load(i)
	}
	loadLookupMask()

	var cold coldCode
	done, steps := newLabel("done"), constantOf("laneSteps")
	round := here("round")
	for turn := range steps {
		for i, l := range lanes {
			phase := (turn + i) % steps // while one lane waits for its bits, the others have work
			if phase == 0 {
				CMPQ(l.block, l.target)
				JAE(done)
				l.refill(a, b)
			}
			l.store()
			if phase == steps-1 {
				// A refill follows, so any place will do. A long step still shifts the one out, since an earlier step
				// has moved it: with more steps than lanes, no lane starts in this phase.
				l.step(l.ahead, &cold)
			} else {
				l.step(c, &cold)
			}
		}
	}
	DECQ(rounds)
	JNZ(round)

	place(done)
	Load(Param("lanes"), c)
	for i, l := range slices.Backward(lanes) { // of two lanes that do the same work, the earlier may be a step ahead
		l.save(i)
	}
	VZEROUPPER()
	RET()
	cold.emit()
}

func laneField(i int, name string) Mem { return fieldsOf("lane", c)(name).Offset(i * sizeOf("lane")) }

func (l lane) stateField(name string) Mem { return fieldsOf("laneState", l.state)(name) }

func (l lane) storeField(name string) Mem {
	return fieldsOf("laneStore", l.state)(name).Offset(offsetOf("machines", "laneStores") - offsetOf("machines", "laneStates"))
}

func (l lane) load(i int) {
	MOVQ(laneField(i, "bit"), a)
	MOVQ(a, b)
	SHRQ(Imm(3), b)
	ADDQ(Load(Param("bytes"), l.ahead), b)
	MOVQ(b, l.source)
	ANDL(Imm(7), a.As32())
	XORL(l.ahead.As32(), l.ahead.As32())
	BTSQ(a, l.ahead)
	l.refill(a, b)

	IMUL3Q(U32(sizeOf("laneState")), laneField(i, "state"), l.state)
	ADDQ(Load(Param("states"), a), l.state)
	Load(Param("blocks"), a)
	IMUL3Q(U32(sizeOf("block")), laneField(i, "next"), l.block)
	ADDQ(a, l.block)
	IMUL3Q(U32(sizeOf("block")), laneField(i, "target"), b)
	ADDQ(a, b)
	MOVQ(b, l.target)
	VPBROADCASTW(l.coefficient(), l.value) // so that the first store changes nothing
}

func (l lane) save(i int) {
	MOVQ(l.source, b)
	SUBQ(Load(Param("bytes"), a), b)
	TZCNTQ(l.ahead, a)
	LEAQ(Mem{Base: a, Index: b, Scale: 8}, a)
	MOVQ(a, laneField(i, "bit"))

	l.store()
	MOVQ(l.stateField("self"), l.state)
	SUBQ(Load(Param("states"), a), l.state)
	SHRQ(log2(sizeOf("laneState")), l.state)
	MOVQ(l.state, laneField(i, "state"))
	SUBQ(Load(Param("blocks"), a), l.block)
	SHRQ(log2(sizeOf("block")), l.block)
	MOVQ(l.block, laneField(i, "next"))
}

// refill leaves at least 56 bits ahead.
func (l lane) refill(used, source gpr) {
	TZCNTQ(l.ahead, used)
	MOVL(used.As32(), source.As32())
	SHRL(Imm(3), source.As32())
	ADDQ(l.source, source)
	MOVQ(source, l.source)
	MOVQ(Mem{Base: source}, l.ahead)
	BSWAPQ(l.ahead)
	ORQ(Imm(1), l.ahead)
	ANDL(Imm(7), used.As32())
	SHLXQ(used, l.ahead, l.ahead)
}

// coefficient addresses the place of the latest value.
func (l lane) coefficient() Mem {
	MOVQ(l.storeField("place"), a)
	return Mem{Base: l.block, Index: a, Scale: 2}
}

// store comes a turn after its step. By then its address is known, and it does not hold up the other lanes' loads.
func (l lane) store() {
	VPEXTRW(Imm(0), l.value, l.coefficient())
	ADDQ(l.storeField("blockStep"), l.block)
}

// step decodes one symbol. Afterwards the one that ends the bits ahead must lie within the mask.
func (l lane) step(mask gpr, cold *coldCode) {
	MOVQ(l.stateField("table"), a)
	MOVQ(l.ahead, b)
	lookUp(a, b)
	MOVBLZX(b.As8H(), a.As32())
	l.advance(a)
	l.take()

	taken, stepped := newLabel("taken"), newLabel("stepped")
	TESTQ(l.ahead, mask)
	JZ(cold.add("short", func() { l.retake(taken, stepped) }))
	place(taken)
	SARL(Imm(16), b.As32())
	ADDL(b.As32(), a.As32())
	VMOVD(a.As32(), l.value)
	place(stepped)
}

// advance moves to the state that follows, given twice the number of coefficients passed.
func (l lane) advance(doubled gpr) {
	MOVQ(l.stateField("self"), l.state)
	LEAQ(Mem{Base: l.state, Index: doubled, Scale: uint8(sizeOf("laneState") / 2)}, l.state)
}

// take moves the bits of the entry in b from ahead to a, and negates their number in b.
func (l lane) take() {
	SHRXQ(b, l.ahead, a)
	NEGB(b.As8())
	SHLXQ(b, l.ahead, l.ahead)
}

// retake undoes a take that left too few bits, as every long step does, and does the symbol again after a refill.
func (l lane) retake(taken, stepped LabelRef) {
	SHRXQ(b, l.ahead, l.ahead)
	NEGB(b.As8())
	SHLXQ(b, a, a)
	ORQ(a, l.ahead)
	l.refill(a, c)
	long := newLabel("long")
	CMPB(b.As8(), Imm(uint64(constantOf("longStep"))))
	JE(long)
	l.take()
	loadLookupMask()
	JMP(taken)

	place(long)
	MOVQ(l.stateField("table"), a)
	size, doubled := askLookup(a, l.ahead, b, c, func(length gpr) { SHLXQ(length, l.ahead, l.ahead) })
	l.advance(doubled)
	extend(l.ahead, size, b, a)
	VMOVD(b.As32(), l.value)
	SHLXQ(size, l.ahead, l.ahead)
	loadLookupMask()
	JMP(stepped)
}

// loadLookupMask puts in c the bits of a word that a lookup does not read.
func loadLookupMask() { MOVQ(U64(1<<(64-constantOf("lookupBits"))-1), c) }
