package spectral

import "math"

const (
	// lanes is the width of a panel: four AVX2 registers, which is enough independent sums to hide their latency.
	lanes = 32
	// vector is what the sides of a transposition must be multiples of.
	vector = 8
)

func roundUp(n int) int { return (n + vector - 1) / vector * vector }

// These are the fastest kernels that this processor runs.
var (
	multiply   = multiplyPortable
	transpose  = transposePortable
	power      = powerPortable
	toDecibels = toDecibelsPortable
	raise      = raisePortable
)

func multiplyPortable(dst, src []float32, ends []int32, terms []Term) {
	start := int32(0)
	for row, end := range ends {
		for lane := 0; lane < lanes; lane += 4 {
			var a, b, c, d float32
			for _, term := range terms[start:end] {
				values, weight := (*[4]float32)(src[int(term.Row)*lanes+lane:]), term.Weight
				a, b, c, d = a+float32(weight*values[0]), b+float32(weight*values[1]), c+float32(weight*values[2]), d+float32(weight*values[3])
			}
			*(*[4]float32)(dst[row*lanes+lane:]) = [4]float32{a, b, c, d}
		}
		start = end
	}
}

func transposePortable(dst []float32, dstStride int, src []float32, srcStride, rows, columns int) {
	for row := range rows {
		for column, value := range src[row*srcStride:][:columns] {
			dst[column*dstStride+row] = value
		}
	}
}

// powerPortable turns each pair of rows, a real and an imaginary part, into one.
func powerPortable(panel []float32, bins int, magnitudes bool) {
	for bin := range bins {
		for lane, real := range panel[2*bin*lanes:][:lanes] {
			imaginary := panel[(2*bin+1)*lanes+lane]
			value := float32(real*real) + float32(imaginary*imaginary)
			if magnitudes {
				value = float32(math.Sqrt(float64(value)))
			}
			panel[bin*lanes+lane] = value
		}
	}
}

// toDecibelsPortable returns the largest result. Its logarithm is the series of 2 atanh, for a mantissa near 1.
func toDecibelsPortable(values []float32, d *Decibels) (peak float32) {
	const halfRootOfTwo = 0x3f3504f3
	peak = float32(math.Inf(-1))
	for i, value := range values {
		if d.Floor > value {
			value = d.Floor
		}
		bits := int32(math.Float32bits(value))
		exponent := (bits - halfRootOfTwo) >> 23
		mantissa := math.Float32frombits(uint32(bits - exponent<<23))
		ratio := (mantissa - 1) / (mantissa + 1)
		square, series := float32(ratio*ratio), float32(2.0/9)
		for _, coefficient := range [...]float32{2.0 / 7, 2.0 / 5, 2.0 / 3, 2} {
			series = float32(series*square) + coefficient
		}
		// Adding value - value keeps a NaN or an infinity from becoming a plausible number.
		values[i] = float32((float32(series*ratio)+float32(float32(exponent)*math.Ln2))*d.Scale) + (value - value)
		if values[i] > peak {
			peak = values[i]
		}
	}
	return peak
}

func raisePortable(values []float32, floor float32) {
	for i, value := range values {
		if floor > value {
			values[i] = floor
		}
	}
}
