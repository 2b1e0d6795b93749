// Command kernel generates the AVX2 kernels of internal/kernel.
package main

//go:generate go run . -out ../../kernel/avx2_amd64.s -stubs ../../kernel/avx2_amd64.go -pkg kernel

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	weightBits = 22 // primitive.WeightBits
	vector     = 32 // bytes
	lanes      = 8  // dwords in a vector
	unroll     = 4  // vectors of dwords in flight, which pack into one of bytes
)

func main() {
	mixNear()
	transpose()
	mixFar()
	mixDown(uint8Format)
	for _, format := range floatFormats {
		mixDown(format)
		normalize(format)
		blendElements(format)
	}
	pickRows()
	interleaveRGB()
	storeFence()
	lookUpLevels()
	sumLuma()
	foldExtremes()
	saturateRow()
	turnHueRow()
	sharpenLevels()
	widenLevels()
	convolveValues()
	narrowValues()
	drawNormals()
	addNormals()
	locateStepped()
	for _, taps := range []int{1, 2, 4} {
		locateProjected(taps)
		sampleRow(taps)
	}
	Generate()
}

func storeFence() {
	function("storeFence", "func()", "orders streamed stores before those that hand the batch over.")
	SFENCE()
	RET()
}

func function(name, signature, doc string, more ...string) {
	TEXT(name, NOSPLIT, signature)
	labels = 0
	Doc(append([]string{name + " " + doc}, more...)...)
	Pragma("noescape")
}

var labels int

// label returns a label that is new in this function.
func label(name string) LabelRef {
	labels++
	return LabelRef(fmt.Sprint(name, labels))
}

func place(l LabelRef) LabelRef {
	Label(string(l))
	return l
}

// here places a new label.
func here(name string) LabelRef { return place(label(name)) }

func leave() {
	VZEROUPPER()
	RET()
}

// argument loads an integer or a pointer.
func argument(name string) Register { return Load(Param(name), GP64()) }

// slice loads where a slice starts and ends.
func slice(name string, elementSize uint8) (start, end Register) {
	start, end = Load(Param(name).Base(), GP64()), Load(Param(name).Len(), GP64())
	LEAQ(Mem{Base: start, Index: end, Scale: elementSize}, end)
	return start, end
}

// inMemory returns an argument where it lies, which saves a register.
func inMemory(name string) Mem {
	basic, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

// broadcast fills a vector with the dword at source.
func broadcast(source Mem) VecVirtual { return op(VBROADCASTSS, source) }

// op emits an instruction whose result is a new vector. Sources are in the assembler's order: op(VPSUBD, b, a) is a - b.
func op(instruction any, sources ...Op) VecVirtual {
	v := YMM()
	var operands []reflect.Value
	for _, operand := range append(sources, v) {
		operands = append(operands, reflect.ValueOf(operand))
	}
	reflect.ValueOf(instruction).Call(operands) // avo's instructions have several signatures
	return v
}

func at(base Register, offset int) Mem { return Mem{Base: base, Disp: offset} }

func indexed(base, index Register) Mem { return Mem{Base: base, Index: index, Scale: 1} }

func copyOf(value Op) GPVirtual {
	r := GP64()
	MOVQ(value, r)
	return r
}

// repeat steps a cursor, and goes back to loop until it reaches end.
func repeat(loop LabelRef, cursor Register, by int, end Op) {
	ADDQ(I32(by), cursor)
	CMPQ(cursor, end)
	JB(loop)
}

func vectors(n int) []VecVirtual {
	v := make([]VecVirtual, n)
	for i := range v {
		v[i] = YMM()
	}
	return v
}

// loadHalves fills v from two places. It reads a whole vector at low, because a blend runs on more ports than an insert.
func loadHalves(low, high Mem, v VecVirtual) {
	VBROADCASTI128(high, v)
	VPBLENDD(U8(0x0f), low, v, v)
}

func load(source Mem) VecVirtual {
	v := YMM()
	VMOVDQU(source, v)
	return v
}

var constants = map[string]Mem{}

// constant returns a read-only vector that repeats the given dwords.
func constant(name string, dwords ...uint32) Mem {
	if _, known := constants[name]; !known {
		constants[name] = GLOBL(name, RODATA|NOPTR)
		for i := range vector / 4 {
			DATA(4*i, U32(dwords[i%len(dwords)]))
		}
	}
	return constants[name]
}

// shuffle returns a constant that arranges both halves of a vector alike.
func shuffle(name string, sources [16]byte) Mem {
	quads := make([]uint32, 4)
	for i := range quads {
		quads[i] = binary.LittleEndian.Uint32(sources[4*i:])
	}
	return constant(name, quads...)
}

func dwords(value int32) Mem { return constant(fmt.Sprintf("splat%08x", uint32(value)), uint32(value)) }

func words(value uint16) Mem { return dwords(int32(value) * 0x1_0001) }

func floats(value float32) Mem { return dwords(int32(math.Float32bits(value))) }

func zeros() VecVirtual {
	v := YMM()
	VPXOR(v, v, v)
	return v
}

// Predicates of VCMPPS, which are false for NaN.
const (
	less    = U8(0x11)
	atLeast = U8(0x1d)
)
