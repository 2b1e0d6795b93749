package spectral

import (
	"slices"
	"unsafe"

	"golang.org/x/sys/cpu"
)

func init() {
	if cpu.X86.HasAVX2 {
		multiply, transpose, power, toDecibels, raise = multiplyVectors, transposeAVX2, powerAVX2, toDecibelsVectors, raiseVectors
	}
}

func multiplyVectors(dst, src []float32, ends []int32, terms []Term) {
	multiplyAVX2(dst, src, ends, (*uint64)(unsafe.Pointer(&terms[0])))
}

func toDecibelsVectors(values []float32, d *Decibels) float32 {
	whole, peaks := len(values)/vector*vector, [vector]float32{}
	toDecibelsAVX2(values[:whole], d.Scale, d.Floor, &peaks)
	return max(slices.Max(peaks[:]), toDecibelsPortable(values[whole:], d))
}

func raiseVectors(values []float32, floor float32) {
	whole := len(values) / vector * vector
	raiseAVX2(values[:whole], floor)
	raisePortable(values[whole:], floor)
}
