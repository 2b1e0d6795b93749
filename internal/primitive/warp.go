package primitive

import (
	"image"
	"math"
)

const (
	// StepBits is the number of fractional bits in Warp.Steps. It is Pillow's, and so the pixels are too.
	StepBits = 16

	// WarpWeightBits is the number of fractional bits in the weights of a warp's taps.
	WarpWeightBits = 14
)

// Warp gives each output pixel the source's value at some point, or Fill if that point lies outside.
// Source pixel i covers [i, i+1), and taps beyond the edge repeat it.
type Warp struct {
	// Taps is how many pixels are mixed in each direction: 1 for nearest, 2 for bilinear and 4 for bicubic.
	Taps int
	Fill [3]uint8

	// If Stepped, Taps is 1, and output (x, y) is the source pixel
	// ((Steps[0]*x + Steps[1]*y + Steps[2]) >> StepBits, (Steps[3]*x + Steps[4]*y + Steps[5]) >> StepBits).
	Stepped bool
	Steps   [6]int32
	// Otherwise its point is (u/w, v/w), where u is Matrix[0]*x + (Matrix[1]*y + Matrix[2]),
	// and v and w come likewise from the other rows. Every operation rounds to float32.
	Matrix [9]float32
}

func newWarp(inverse [9]float64, size image.Point, filter Filter) Warp {
	w := Warp{Taps: 4}
	switch filter {
	case Nearest:
		w.Taps = 1
	case Bilinear:
		w.Taps = 2
	}
	for row := 0; row < len(inverse); row += 3 { // count from the centre of the first output pixel
		inverse[row+2] = inverse[row+2] + float64(inverse[row]/2) + float64(inverse[row+1]/2)
	}
	for i, entry := range inverse {
		w.Matrix[i] = float32(entry)
	}
	if w.Taps == 1 && slants(inverse) && fitsSteps(inverse[:3], size) && fitsSteps(inverse[3:], size) {
		w.Stepped = true
		for i := range w.Steps {
			w.Steps[i] = int32(math.Floor(float64(inverse[i]*(1<<StepBits)) + 0.5))
		}
	}
	return w
}

// slants reports whether a map is affine and does more than scale and move, which is when Pillow uses steps.
func slants(m [9]float64) bool {
	return [3]float64(m[6:]) == [3]float64{0, 0, 1} && (m[1] != 0 || m[3] != 0)
}

// fitsSteps reports whether one row of a matrix stays within int32 all over an output.
func fitsSteps(row []float64, size image.Point) bool {
	const limit = 1<<(31-StepBits) - 1
	across, down := float64(row[0]*float64(size.X)), float64(row[1]*float64(size.Y))
	return max(size.X, size.Y) < limit && math.Abs(across)+math.Abs(down)+math.Abs(row[2]) < limit
}

// wholeShift returns the offset of a map that only moves an image, by whole pixels and less than its size.
func wholeShift(inverse [9]float64, size image.Point) (image.Point, bool) {
	x, y := math.Trunc(inverse[2]), math.Trunc(inverse[5])
	near := math.Abs(x) < float64(size.X) && math.Abs(y) < float64(size.Y)
	return image.Pt(int(x), int(y)), near && inverse == [9]float64{1, 0, x, 0, 1, y, 0, 0, 1}
}
