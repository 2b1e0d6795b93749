// Package standard measures the mean and spread of floats, and shifts and scales them. Every CPU gives the same bits.
package standard

import (
	"math"

	"golang.org/x/sys/cpu"
)

var useAVX2 = cpu.X86.HasAVX2

// lanes is the number of sums that run side by side, and of the values that a kernel takes at a time.
const lanes = 8

// sums has, for each lane, the sum of the distances from an origin, and then that of their squares.
type sums = [2][lanes]float64

// Moments gives the mean and the standard deviation of every stride-th value. That of equal values is taken as 1.
func Moments(values []float32, stride int, epsilon float64) (mean, std float32) {
	// Measuring from the first value keeps a large offset from cancelling the variance's digits.
	origin, count := float64(values[0]), float64((len(values)+stride-1)/stride)
	var partial sums
	done := inKernel(len(values), stride)
	if done > 0 {
		accumulateAVX2(&partial, values[:done], origin)
	}
	for i, lane := done, 0; i < len(values); i, lane = i+stride, (lane+1)&(lanes-1) {
		distance := float64(values[i]) - origin
		partial[0][lane] += distance
		partial[1][lane] += float64(distance * distance)
	}
	var sum, squares float64
	for lane := range lanes {
		sum, squares = sum+partial[0][lane], squares+partial[1][lane]
	}
	offset := sum / count
	if std = float32(math.Sqrt(max(squares/count-float64(offset*offset), 0) + epsilon)); std == 0 {
		std = 1
	}
	return float32(origin + offset), std
}

// Scale sets every stride-th value of dst to (src - mean) / std. They may be one slice.
func Scale(dst, src []float32, stride int, mean, std float32) {
	done := inKernel(len(src), stride)
	if done > 0 {
		scaleAVX2(dst[:done], src[:done], mean, std)
	}
	for i := done; i < len(src); i += stride {
		dst[i] = (src[i] - mean) / std
	}
}

// inKernel is how many of the values are left to assembly.
func inKernel(count, stride int) int {
	if !useAVX2 || stride != 1 {
		return 0
	}
	return count - count%lanes
}
