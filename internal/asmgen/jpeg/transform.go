package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// transformer emits blockRun.transformPortable for one block size.
type transformer struct {
	size                    int
	block, quant, weights   Register
	dst, stride, stride3    Register
	dc, carry, zero, middle VecVirtual
	constants               Mem

	// The block that has had only its first pass, if any. Its second comes after the next block's first,
	// which gives the core two short chains of work at a time instead of one long one.
	waiting, waitingDst Register
}

// Offsets of the transform's constant vectors.
const (
	columnRounding = 32 * iota
	rowRounding
	allButDC
	transposeBytes
)

func transformConstants(name string) Mem {
	table := GLOBL(name, RODATA|NOPTR)
	for i := range 8 {
		DATA(columnRounding+4*i, U32(1<<(constantOf("columnShift")-1)))
	}
	for i := range 8 {
		DATA(rowRounding+4*i, U32(1<<(constantOf("rowShift")-1)))
	}
	DATA(allButDC, U32(0xFFFF0000))
	for i := 1; i < 8; i++ {
		DATA(allButDC+4*i, U32(0xFFFFFFFF))
	}
	for i := range 8 {
		DATA(transposeBytes+4*i, U32(0x0C080400+0x01010101*(i%4)))
	}
	return table
}

func transform(size int) {
	t := transformer{size: size, constants: transformConstants(fmt.Sprintf("transform%dConstants", size))}
	kernel(fmt.Sprintf("transform%dAVX2", size))
	run := fieldsOf("blockRun", Load(Param("r"), GP64()))
	load := func(name string) Register {
		r := GP64()
		MOVQ(run(name), r)
		return r
	}
	t.block, t.quant, t.stride, t.dst = load("blocks"), load("quant"), load("stride"), load("dst")
	t.weights, t.stride3 = Load(Param("weights"), GP64()), GP64()
	LEAQ(Mem{Base: t.stride, Index: t.stride, Scale: 2}, t.stride3)
	t.dc, t.carry, t.zero, t.middle = firstWord(run("dc")), firstWord(run("carry")), repeated(0), repeated(0x80808080)

	// Each loop ends by stepping from where the loop inside it stopped.
	nextRow, nextMCU, otherBlocks := AllocLocal(8), AllocLocal(8), AllocLocal(8)
	down, across := load("stride"), load("h")
	SHLQ(log2(size), down)
	SHLQ(log2(size), across)
	MOVQ(down, nextRow)
	SUBQ(across, nextRow)
	IMULQ(run("v"), down)
	SUBQ(down, across)
	MOVQ(across, nextMCU)
	own, others := load("h"), load("mcuStep")
	IMULQ(run("v"), own)
	SUBQ(own, others)
	SHLQ(log2(sizeOf("block")), others)
	MOVQ(others, otherBlocks)

	t.waiting, t.waitingDst = GP64(), GP64()
	XORQ(t.waiting, t.waiting)
	XORQ(t.waitingDst, t.waitingDst)
	mcus := AllocLocal(8)
	MOVQ(load("mcus"), mcus)
	mcuLoop := here("mcu")
	rows := load("v")
	rowLoop := here("row")
	columns := load("h")
	blockLoop := here("block")
	t.oneBlock()
	ADDQ(U32(sizeOf("block")), t.block)
	ADDQ(U32(size), t.dst)
	DECQ(columns)
	JNZ(blockLoop)
	ADDQ(nextRow, t.dst)
	DECQ(rows)
	JNZ(rowLoop)
	ADDQ(nextMCU, t.dst)
	ADDQ(otherBlocks, t.block)
	DECQ(mcus)
	JNZ(mcuLoop)

	t.finishWaiting()
	VPEXTRW(Imm(0), t.dc.AsX(), run("dc"))
	VZEROUPPER()
	RET()
}

// firstWord returns a vector of zeros but for its first word.
func firstWord(word Mem) VecVirtual {
	scalar, vector := GP32(), YMM()
	MOVWLZX(word, scalar)
	VMOVD(scalar, vector.AsX())
	return vector
}

func (t *transformer) oneBlock() {
	pairs := loadBlock(t.block)
	VPADDW(t.dc, pairs[0], pairs[0])
	VPAND(t.carry, pairs[0], t.dc)

	detailed, done := newLabel("detailed"), newLabel("done")
	ac := apply(variadic(VPAND), t.constants.Offset(allButDC), pairs[0])
	for _, pair := range pairs[1:] {
		VPOR(pair, ac, ac)
	}
	VPMULLW(Mem{Base: t.quant}, pairs[0], pairs[0])
	VPTEST(ac, ac)
	JNZ(detailed)
	VMOVDQU(t.zero, Mem{Base: t.block})
	t.flatBlock(pairs[0].AsX())
	JMP(done)

	place(detailed)
	for i := 1; i < len(pairs); i++ {
		VPMULLW(Mem{Base: t.quant, Disp: 32 * i}, pairs[i], pairs[i])
	}
	for i, pair := range transposePairs(t.pass(pairs, columnRounding, constantOf("columnShift"))) {
		VMOVDQU(pair, Mem{Base: t.block, Disp: 32 * i})
	}
	t.finishWaiting()
	MOVQ(t.block, t.waiting)
	MOVQ(t.dst, t.waitingDst)
	place(done)
}

func (t *transformer) finishWaiting() {
	done := newLabel("done")
	TESTQ(t.waiting, t.waiting)
	JZ(done)
	pairs := loadBlock(t.waiting)
	for i := range pairs {
		VMOVDQU(t.zero, Mem{Base: t.waiting, Disp: 32 * i})
	}
	t.storeColumns(t.pass(pairs, rowRounding, constantOf("rowShift")))
	place(done)
}

func loadBlock(block Register) (pairs [4]VecVirtual) {
	for i := range pairs {
		pairs[i] = YMM()
		VMOVDQU(Mem{Base: block, Disp: 32 * i}, pairs[i])
	}
	return pairs
}

// flatBlock fills a block that has only its DC coefficient.
func (t *transformer) flatBlock(dc Register) {
	sample := XMM()
	VPSRAW(Imm(2), dc, sample) // (dc+4)>>3, in an order that cannot overflow
	VPSRAW(Imm(3), dc, dc)
	VPSUBW(dc, sample, sample)
	VPACKSSWB(sample, sample, sample)
	VPXOR(t.middle.AsX(), sample, sample)
	VPBROADCASTB(sample, sample)
	for _, row := range t.rows(t.dst) {
		t.storeRow(sample, 0, row)
	}
}

// rows addresses the rows of the block's samples.
func (t *transformer) rows(dst Register) []Mem {
	upper := Mem{Base: dst}
	rows := []Mem{upper, indexed(upper, t.stride, 1), indexed(upper, t.stride, 2), indexed(upper, t.stride3, 1)}
	if t.size == 8 {
		lower := Mem{Base: GP64()}
		LEAQ(indexed(upper, t.stride, 4), lower.Base)
		rows = append(rows, lower, indexed(lower, t.stride, 1), indexed(lower, t.stride, 2), indexed(lower, t.stride3, 1))
	}
	return rows[:t.size]
}

// storeRow stores the n'th row that a vector holds. Reduced rows are four bytes apart.
func (t *transformer) storeRow(samples Register, n int, row Mem) {
	switch {
	case t.size == 2:
		VPEXTRW(Imm(uint64(2*n)), samples, row)
	case t.size == 4:
		VPEXTRD(Imm(uint64(n)), samples, row)
	case n == 0:
		VMOVQ(samples, row)
	default:
		VMOVHPS(samples, row)
	}
}

// pass transforms eight lines at once. Each input holds a pair of frequencies for every line,
// and each result two of the outputs: in each half, one for four lines and then the next for the same lines.
func (t *transformer) pass(pairs [4]VecVirtual, rounding, shift int) []VecVirtual {
	product := func(x, pair int) VecVirtual {
		return apply(VPMADDWD, Mem{Base: t.weights, Disp: 32 * (4*x + pair)}, pairs[pair])
	}
	outputs := make([]VecVirtual, t.size)
	finish := func(x int, even VecVirtual) {
		odd := apply(VPADDD, product(x, 2), product(x, 3))
		outputs[x] = apply(VPSRAD, Imm(uint64(shift)), apply(VPADDD, odd, even))
		outputs[t.size-1-x] = apply(VPSRAD, Imm(uint64(shift)), apply(VPSUBD, odd, even))
	}
	for x := range min(t.size/2, 2) {
		low, high := apply(VPADDD, t.constants.Offset(rounding), product(x, 0)), product(x, 1)
		finish(x, apply(VPADDD, high, low))
		if t.size == 8 { // the even frequencies mirror once more
			finish(3-x, apply(VPSUBD, high, low))
		}
	}
	var packed []VecVirtual
	for x := 0; x < t.size; x += 2 {
		packed = append(packed, apply(VPACKSSDW, outputs[x+1], outputs[x]))
	}
	return packed
}

// transposePairs turns the first pass's results into the second's inputs. The columns are already side by side in pairs.
func transposePairs(rows []VecVirtual) (pairs [4]VecVirtual) {
	for i, selector := range []uint64{0x88, 0xDD} {
		upper := YMM()
		VSHUFPS(Imm(selector), rows[1%len(rows)], rows[0], upper)
		lower := upper
		if len(rows) == 4 {
			lower = YMM()
			VSHUFPS(Imm(selector), rows[3], rows[2], lower)
		}
		pairs[i], pairs[2+i] = YMM(), YMM()
		VINSERTI128(Imm(1), lower.AsX(), upper, pairs[i])
		VPERM2I128(Imm(0x31), lower, upper, pairs[2+i])
	}
	return pairs
}

// storeColumns turns the second pass's results into rows of bytes.
func (t *transformer) storeColumns(columns []VecVirtual) {
	fourColumns := func(first, second VecVirtual) VecVirtual {
		samples := apply(variadic(VPXOR), t.middle, apply(VPACKSSWB, second, first))
		return apply(VPSHUFB, t.constants.Offset(transposeBytes), samples)
	}
	left, rows := fourColumns(columns[0], columns[1%len(columns)]), t.rows(t.waitingDst)
	if t.size < 8 {
		for y, row := range rows {
			t.storeRow(left.AsX(), y, row)
		}
		return
	}
	right := fourColumns(columns[2], columns[3])
	for i, samples := range []VecVirtual{apply(VPUNPCKLDQ, right, left), apply(VPUNPCKHDQ, right, left)} {
		lower := XMM()
		VEXTRACTI128(Imm(1), samples, lower)
		for n := range 2 {
			t.storeRow(samples.AsX(), n, rows[2*i+n])
			t.storeRow(lower, n, rows[4+2*i+n])
		}
	}
}
