package random

import "math"

// SinCos returns the sine and cosine of an angle in degrees, with the same bits on every CPU.
// Multiples of 90 degrees are exact.
func SinCos(degrees float64) (sin, cos float64) {
	quarters := math.Round(degrees / 90)
	angle := float64((degrees - float64(quarters*90)) * (math.Pi / 180))
	square := float64(angle * angle)
	sin, cos = 1, 1
	for n := 18.0; n > 0; n -= 2 { // Taylor series, from the last term
		sin = 1 - float64(sin*square)/(n*(n+1))
		cos = 1 - float64(cos*square)/(n*(n-1))
	}
	sin = float64(sin * angle)
	for range int(math.Mod(quarters, 4)) & 3 {
		sin, cos = cos, -sin
	}
	return sin, cos
}
