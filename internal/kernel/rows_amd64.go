package kernel

import (
	"slices"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
)

// A function here that returns a bool reports whether it did the work of its portable namesake.
// It may read into an image's slack, and write up to the stride of a row.

func lookUpVectors(dst, levels []byte, table *[256]uint8) bool {
	if useAVX2 {
		lookUpLevels(&dst[0], levels, table)
	}
	return useAVX2
}

// sumGreyVectors adds up the start of a row, and returns how many pixels that was.
func sumGreyVectors(red []byte, planeStride int) (sum, done int) {
	done = len(red) / step * step
	if !useAVX2 || done == 0 {
		return 0, 0
	}
	var sums [4]int
	sumLuma(&sums, red[:done], planeStride)
	return sums[0] + sums[1] + sums[2] + sums[3], done
}

// extremeVectors searches the start of each row, and returns how many pixels that was.
func extremeVectors(m pixel.Image, channel int) (darkest, brightest uint8, done int) {
	done = m.Width / step * step
	if !useAVX2 || done == 0 {
		return 255, 0, 0
	}
	low := [step]uint8(m.Row(channel, 0))
	high := low
	for y := range m.Height {
		foldExtremes(&low, &high, m.Row(channel, y)[:done])
	}
	return slices.Min(low[:]), slices.Max(high[:]), done
}

func saturateVectors(dst, source pixel.Image, factor float32) bool {
	for y := 0; useAVX2 && y < source.Height; y++ {
		saturateRow(&dst.Row(0, y)[0], dst.PlaneStride, source.Row(0, y), source.PlaneStride, factor)
	}
	return useAVX2
}

func turnHueVectors(dst, source pixel.Image, turn uint8) bool {
	for y := 0; useAVX2 && y < source.Height; y++ {
		row := dst.Row(0, y)
		toHSVRow(&row[0], dst.PlaneStride, source.Row(0, y), source.PlaneStride)
		toRGBRow(&row[0], dst.PlaneStride, row, dst.PlaneStride, int32(turn))
	}
	return useAVX2
}

// sharpenVectors may also write the first pixel of the next row.
func sharpenVectors(dst, above []byte, stride int, factor float32) bool {
	if useAVX2 {
		sharpenLevels(dst, &above[0], stride, factor)
	}
	return useAVX2
}

func widenVectors(dst []int16, levels []byte) bool {
	if useAVX2 {
		widenLevels(&dst[0], levels)
	}
	return useAVX2
}

func narrowVectors(dst []byte, values []int16) bool {
	if useAVX2 {
		narrowValues(dst, &values[0])
	}
	return useAVX2
}

func convolveVectors(dst, values []int16, step int, weights []int16) bool {
	if useAVX2 {
		convolveValues(dst, &values[len(weights)*step], step, weights)
	}
	return useAVX2
}

// drawVectors draws the first values, and returns how many that was.
func drawVectors(dst []float32, key uint64, first int) int {
	n := len(dst) / lanes * lanes
	if !useAVX2 || n == 0 {
		return 0
	}
	drawNormals(dst[:n], key, first)
	return n
}

// addNoiseVectors does the start of a row, and returns how many levels that was.
func addNoiseVectors(dst, levels []byte, normals []float32, noise *primitive.Noise) int {
	n := len(levels) / step * step
	if !useAVX2 || n == 0 {
		return 0
	}
	addNormals(&dst[0], levels[:n], &normals[0], noise.Offset, noise.Scale)
	return n
}
