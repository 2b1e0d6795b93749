// Command jpeg generates the AVX2 and BMI2 kernels of internal/jpeg.
// It reads that package for each kernel's signature, and for its constants and the layout of its structs.
package main

//go:generate go run . -out kernels_amd64.s

import (
	"errors"
	"fmt"
	"go/constant"
	"go/types"
	"log"
	"math/bits"
	"os"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
	"golang.org/x/tools/go/packages"
)

var target *types.Package

func main() {
	// The target is in another module, and its kernels are declared only for amd64.
	if err := errors.Join(os.Chdir("../../jpeg"), os.Setenv("GOARCH", "amd64")); err != nil {
		log.Fatal(err)
	}
	Package(".")
	loaded, err := packages.Load(&packages.Config{
		Mode: packages.NeedTypes | packages.NeedSyntax | packages.NeedImports | packages.NeedDeps,
	}, ".")
	if err != nil {
		log.Fatal(err)
	}
	target = loaded[0].Types

	unstuff()
	decodeLanes()
	scout()
	sumDC()
	for _, kept := range []bool{false, true} {
		beginBands(kept)
		refineBands(kept)
	}
	for _, size := range []int{8, 4, 2} {
		transform(size)
	}
	doubleRow()
	convertYCbCr()
	Generate()
}

// kernel starts a function that the target declares.
func kernel(name string) {
	Implement(name)
	Attributes(NOSPLIT)
}

var sizes = types.SizesFor("gc", "amd64")

func constantOf(name string) int {
	value, _ := constant.Int64Val(target.Scope().Lookup(name).(*types.Const).Val())
	return int(value)
}

func sizeOf(typeName string) int {
	return int(sizes.Sizeof(target.Scope().Lookup(typeName).Type()))
}

func offsetOf(typeName, fieldName string) int {
	var fields []*types.Var
	for field := range target.Scope().Lookup(typeName).Type().Underlying().(*types.Struct).Fields() {
		if fields = append(fields, field); field.Name() == fieldName {
			return int(sizes.Offsetsof(fields)[len(fields)-1])
		}
	}
	panic(typeName + " has no field " + fieldName)
}

// fieldsOf returns a function that addresses the fields of the struct at base.
func fieldsOf(typeName string, base Register) func(string) Mem {
	return func(name string) Mem { return Mem{Base: base, Disp: offsetOf(typeName, name)} }
}

func indexed(m Mem, index Register, scale int) Mem { return m.Idx(index, uint8(scale)) }

var labels int

// newLabel returns a name that no other label has.
func newLabel(purpose string) LabelRef {
	labels++
	return LabelRef(fmt.Sprintf("%s%d", purpose, labels))
}

func place(label LabelRef) { Label(string(label)) }

// here places a new label.
func here(purpose string) LabelRef {
	label := newLabel(purpose)
	place(label)
	return label
}

// coldCode holds the rare paths of a kernel until after its end, so that the common path runs straight.
type coldCode []func()

// add returns the label at which emit's code will start.
func (c *coldCode) add(purpose string, emit func()) LabelRef {
	label := newLabel(purpose)
	*c = append(*c, func() {
		place(label)
		emit()
	})
	return label
}

func (c *coldCode) emit() {
	for i := 0; i < len(*c); i++ { // a rare path may add another
		(*c)[i]()
	}
}

// repeated returns a vector of a 32-bit value.
func repeated(value uint32) VecVirtual {
	scalar, vector := GP32(), YMM()
	MOVL(U32(value), scalar)
	VMOVD(scalar, vector.AsX())
	VPBROADCASTD(vector.AsX(), vector)
	return vector
}

// repeatedWords returns a vector of two alternating 16-bit values.
func repeatedWords(even, odd int16) VecVirtual {
	return repeated(uint32(uint16(even)) | uint32(uint16(odd))<<16)
}

// apply emits a three-operand vector instruction into a new register.
func apply(instruction func(...Op), a, b Op) VecVirtual {
	result := YMM()
	instruction(a, b, result)
	return result
}

// variadic adapts the few instructions that avo declares with three fixed operands.
func variadic(instruction func(a, b, c Op)) func(...Op) {
	return func(ops ...Op) { instruction(ops[0], ops[1], ops[2]) }
}

func log2(power int) Constant { return Imm(uint64(bits.TrailingZeros(uint(power)))) }

// gpr is a general-purpose register, named or virtual.
type gpr interface {
	Register
	GP
}
