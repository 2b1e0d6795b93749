package primitive

const (
	// BlurWeightBits is the number of fractional bits in a blur's weights.
	BlurWeightBits = 15

	// BlurLevelBits is the number of fractional bits that levels have during a blur.
	BlurLevelBits = 6
)

// Blur convolves rows and then columns, with the border Reflect. In each direction a value v becomes
//
//	clamp(v + sum over k of (weights[k-1] * (v[-k] + v[+k] - 2*v) + 1<<(BlurWeightBits-1)) >> BlurWeightBits, 0, 255<<BlurLevelBits)
//
// which fits in 16 bits and leaves flat areas alone. The result is then rounded to the nearest level, halves upwards.
type Blur struct{ X, Y Gaussian }

// Gaussian is a bell curve that is cut off beyond Radius, and scaled to add up to 1.
type Gaussian struct {
	Radius int
	Sigma  float64
}

// Weights returns, in the memory of dst, the weights at distances from 1 on, up to the last that is not zero.
func (g Gaussian) Weights(dst []int16) []int16 {
	ratio := decay(0.5 / float64(g.Sigma*g.Sigma))
	total := 1.0
	for height := range g.heights(ratio) {
		total += height + height
	}
	dst = dst[:0]
	for height := range g.heights(ratio) {
		weight := int16(float64(height/total*(1<<BlurWeightBits)) + 0.5)
		if weight == 0 {
			break
		}
		dst = append(dst, weight)
	}
	return dst
}

// heights yields ratio to the power of each distance's square.
func (g Gaussian) heights(ratio float64) func(yield func(float64) bool) {
	return func(yield func(float64) bool) {
		const negligible = 1e-12
		height, fall := ratio, ratio
		for distance := 1; distance <= g.Radius && height > negligible && yield(height); distance++ {
			fall = float64(fall * float64(ratio*ratio))
			height = float64(height * fall)
		}
	}
}

// decay is exp(-x) for x >= 0, as a power of a short series, because math.Exp's last bit varies by CPU.
func decay(x float64) float64 {
	const squarings, largest = 16, 64
	x = min(x, largest) / (1 << squarings)
	y := 1 - float64(x*(1-float64(x/2*(1-x/3))))
	for range squarings {
		y = float64(y * y)
	}
	return y
}

// spreads is false if the curve is too narrow to have any weights.
func (g Gaussian) spreads() bool { return g.Radius > 0 && g.Sigma > 0.2 }
