package audio

import "golang.org/x/sys/cpu"

const lanes = 8

func init() {
	if cpu.X86.HasAVX2 {
		kernels = kernelSet{fromInt16AVX2, fromInt32AVX2, mixAVX2}
	}
}

func fromInt16AVX2(dst []float32, src []byte, stride int, unit float32) {
	// The second channel's last frame ends early, so one sample is always left for Go.
	vectors := (len(dst) - 1) / lanes
	switch {
	case vectors > 0 && stride == 2:
		fromMonoVectors(&dst[0], &src[0], vectors, unit)
	case vectors > 0 && stride == 4:
		fromStereoVectors(&dst[0], &src[0], vectors, unit)
	default:
		vectors = 0
	}
	fromInt16(dst[vectors*lanes:], src[vectors*lanes*stride:], stride, unit)
}

func fromInt32AVX2(dst []float32, src []int32, unit float32) {
	vectors := len(dst) / lanes
	if vectors > 0 {
		fromInt32Vectors(&dst[0], &src[0], vectors, unit)
	}
	fromInt32(dst[vectors*lanes:], src[vectors*lanes:], unit)
}

func mixAVX2(dst, src []float32, divisor float32) {
	vectors := len(dst) / lanes
	if vectors > 0 {
		mixVectors(&dst[0], &src[0], vectors, divisor)
	}
	mix(dst[vectors*lanes:], src[vectors*lanes:], divisor)
}
