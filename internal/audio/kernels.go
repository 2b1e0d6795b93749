package audio

import "encoding/binary"

// kernelSet holds the loops that have SIMD twins.
type kernelSet struct {
	// fromInt16 scales a little-endian integer every stride bytes.
	fromInt16 func(dst []float32, src []byte, stride int, unit float32)
	fromInt32 func(dst []float32, src []int32, unit float32)
	// mix adds src to dst, and divides the sums.
	mix func(dst, src []float32, divisor float32)
}

// kernels are the fastest that this processor runs.
var kernels = kernelSet{fromInt16, fromInt32, mix}

func fromInt16(dst []float32, src []byte, stride int, unit float32) {
	for i := range dst {
		dst[i] = float32(int16(binary.LittleEndian.Uint16(src[i*stride:]))) * unit
	}
}

func fromInt32(dst []float32, src []int32, unit float32) {
	for i, sample := range src[:len(dst)] {
		dst[i] = float32(sample) * unit
	}
}

func mix(dst, src []float32, divisor float32) {
	for i, sample := range src[:len(dst)] {
		dst[i] = (dst[i] + sample) / divisor
	}
}
