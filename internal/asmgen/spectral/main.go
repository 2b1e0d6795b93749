// Command spectral generates the kernels of internal/spectral. Each follows the portable one of the same name.
package main

//go:generate go run . -out ../../spectral/avx2_amd64.s -stubs ../../spectral/avx2_amd64.go -pkg spectral

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A row of a panel is four vectors.
const (
	vectorBytes = 32
	rowShift    = 7
	rowBytes    = 1 << rowShift
)

func main() {
	multiply()
	transpose()
	power()
	toDecibels()
	raise()
	Generate()
}

func begin(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
}

func end() {
	VZEROUPPER()
	RET()
}

func base(slice string) Mem { return Mem{Base: Load(Param(slice).Base(), GP64())} }

// countDown runs body while count, from which it takes step each time, is above zero.
func countDown(name string, count Register, step int, body func()) {
	JMP(LabelRef(name + "Test"))
	Label(name)
	body()
	SUBQ(U8(step), count)
	Label(name + "Test")
	TESTQ(count, count)
	JG(LabelRef(name))
}

func spread(bits uint32) VecVirtual {
	scalar, v := GP32(), YMM()
	MOVL(U32(bits), scalar)
	VMOVD(scalar, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

func constant(value float32) VecVirtual { return spread(math.Float32bits(value)) }

func spreadParam(name string) VecVirtual {
	v := YMM()
	VBROADCASTSS(Load(Param(name), XMM()), v)
	return v
}

func multiply() {
	begin("multiplyAVX2", "func(dst, src []float32, ends []int32, terms *uint64)")
	dst, src, ends, terms := base("dst"), base("src"), base("ends"), Load(Param("terms"), GP64())
	term, last, sums := GP64(), GP64(), []VecVirtual{YMM(), YMM(), YMM(), YMM()}
	XORQ(term, term)
	countDown("rows", Load(Param("ends").Len(), GP64()), 1, func() {
		MOVLQSX(ends, last)
		for _, sum := range sums {
			VXORPS(sum, sum, sum)
		}
		Label("terms")
		row, weight, at := GP64(), YMM(), Mem{Base: terms, Index: term, Scale: 8}
		MOVLQSX(at, row)
		VBROADCASTSS(at.Offset(4), weight)
		SHLQ(U8(rowShift), row)
		for i, sum := range sums {
			product := YMM()
			VMULPS(src.Idx(row, 1).Offset(i*vectorBytes), weight, product)
			VADDPS(product, sum, sum)
		}
		INCQ(term)
		CMPQ(term, last)
		JL(LabelRef("terms"))
		for i, sum := range sums {
			VMOVUPS(sum, dst.Offset(i*vectorBytes))
		}
		ADDQ(U32(rowBytes), dst.Base)
		ADDQ(U8(4), ends.Base)
	})
	end()
}

func transpose() {
	begin("transposeAVX2", "func(dst []float32, dstStride int, src []float32, srcStride, rows, columns int)")
	dst, src, dstStride, srcStride := base("dst"), base("src"), Load(Param("dstStride"), GP64()), Load(Param("srcStride"), GP64())
	SHLQ(U8(2), dstStride)
	SHLQ(U8(2), srcStride)
	countDown("rows", Load(Param("rows"), GP64()), 8, func() {
		from, to := GP64(), GP64()
		MOVQ(src.Base, from)
		MOVQ(dst.Base, to)
		countDown("columns", Load(Param("columns"), GP64()), 4, func() {
			transposeBlock(to, dstStride, from, srcStride)
			ADDQ(U8(16), from)
		})
		LEAQ(src.Idx(srcStride, 8), src.Base)
		ADDQ(U8(vectorBytes), dst.Base)
	})
	end()
}

// transposeBlock turns 8 rows of 4 into 4 rows of 8, and moves to past them. Loading by halves spares the shuffles across lanes.
func transposeBlock(to, dstStride, from, srcStride Register) {
	row, rows := GP64(), [4]VecVirtual{}
	MOVQ(from, row)
	for i := range rows {
		rows[i] = YMM()
		VMOVUPS(Mem{Base: row}, rows[i].AsX())
		VINSERTF128(U8(1), Mem{Base: row, Index: srcStride, Scale: 4}, rows[i], rows[i])
		ADDQ(srcStride, row)
	}
	for _, interleave := range []func(...Op){VUNPCKLPS, VUNPCKHPS} {
		upper, lower := YMM(), YMM()
		interleave(rows[1], rows[0], upper)
		interleave(rows[3], rows[2], lower)
		for _, join := range []func(...Op){VUNPCKLPD, VUNPCKHPD} {
			column := YMM()
			join(lower, upper, column)
			VMOVUPS(column, Mem{Base: to})
			ADDQ(dstStride, to)
		}
	}
}

func power() {
	begin("powerAVX2", "func(panel []float32, bins int, magnitudes bool)")
	dst, src, magnitudes := base("panel"), base("panel"), Load(Param("magnitudes"), GP8())
	countDown("bins", Load(Param("bins"), GP64()), 1, func() {
		sums := []VecVirtual{YMM(), YMM(), YMM(), YMM()}
		for i, sum := range sums {
			imaginary := YMM()
			VMOVUPS(src.Offset(i*vectorBytes), sum)
			VMOVUPS(src.Offset(rowBytes+i*vectorBytes), imaginary)
			VMULPS(sum, sum, sum)
			VMULPS(imaginary, imaginary, imaginary)
			VADDPS(imaginary, sum, sum)
		}
		TESTB(magnitudes, magnitudes)
		JZ(LabelRef("store"))
		for _, sum := range sums {
			VSQRTPS(sum, sum)
		}
		Label("store")
		for i, sum := range sums {
			VMOVUPS(sum, dst.Offset(i*vectorBytes))
		}
		ADDQ(U32(rowBytes), dst.Base)
		ADDQ(U32(2*rowBytes), src.Base)
	})
	end()
}

// eachVector replaces the values by what body leaves in its argument.
func eachVector(body func(value VecVirtual)) {
	values := base("values")
	countDown("values", Load(Param("values").Len(), GP64()), 8, func() {
		value := YMM()
		VMOVUPS(values, value)
		body(value)
		VMOVUPS(value, values)
		ADDQ(U8(vectorBytes), values.Base)
	})
}

// Where either operand of VMAXPS is a NaN, it gives the one that Go writes first.
func toDecibels() {
	begin("toDecibelsAVX2", "func(values []float32, scale, floor float32, peaks *[8]float32)")
	scale, floor, peak := spreadParam("scale"), spreadParam("floor"), constant(float32(math.Inf(-1)))
	halfRootOfTwo, one, ln2 := spread(0x3f3504f3), constant(1), constant(math.Ln2)
	coefficients := []VecVirtual{constant(2.0 / 9), constant(2.0 / 7), constant(2.0 / 5), constant(2.0 / 3), constant(2)}
	eachVector(func(value VecVirtual) {
		exponent, ratio, square, series := YMM(), YMM(), YMM(), YMM()
		VMAXPS(value, floor, value)
		VPSUBD(halfRootOfTwo, value, exponent)
		VPSRAD(U8(23), exponent, exponent)
		VPSLLD(U8(23), exponent, ratio)
		VPSUBD(ratio, value, ratio)
		VADDPS(one, ratio, square)
		VSUBPS(one, ratio, ratio)
		VDIVPS(square, ratio, ratio)
		VMULPS(ratio, ratio, square)
		VMOVAPS(coefficients[0], series)
		for _, coefficient := range coefficients[1:] {
			VMULPS(square, series, series)
			VADDPS(coefficient, series, series)
		}
		VMULPS(ratio, series, series)
		VCVTDQ2PS(exponent, exponent)
		VMULPS(ln2, exponent, exponent)
		VADDPS(exponent, series, series)
		VMULPS(scale, series, series)
		VSUBPS(value, value, value)
		VADDPS(value, series, value)
		VMAXPS(peak, value, peak)
	})
	VMOVUPS(peak, Mem{Base: Load(Param("peaks"), GP64())})
	end()
}

func raise() {
	begin("raiseAVX2", "func(values []float32, floor float32)")
	floor := spreadParam("floor")
	eachVector(func(value VecVirtual) { VMAXPS(value, floor, value) })
	end()
}
