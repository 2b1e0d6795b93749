package random

import "math"

// Every product in this file that meets a sum is converted explicitly, which forbids a fused multiply-add.

// Normal draws from the standard normal distribution, by Marsaglia's polar method.
func (s *Stream) Normal() float64 {
	for {
		x, y := s.Uniform(-1, 1), s.Uniform(-1, 1)
		if square := float64(x*x) + float64(y*y); square > 0 && square < 1 {
			return float64(x * math.Sqrt(-2*Log(square)/square))
		}
	}
}

// Beta draws from the beta distribution with both shapes alpha, as one gamma variate's share of two.
func (s *Stream) Beta(alpha float64) float64 {
	own := s.logGamma(alpha)
	return 1 / (1 + Exp(s.logGamma(alpha)-own))
}

// logGamma draws the logarithm of a gamma variate, which itself underflows for small shapes.
// Marsaglia and Tsang's method gives one of shape+1, and a uniform value to the power 1/shape scales it down.
func (s *Stream) logGamma(shape float64) float64 {
	d := shape + 2.0/3
	for {
		normal := s.Normal()
		root := 1 + normal/math.Sqrt(9*d)
		if root <= 0 {
			continue
		}
		cube := float64(root * root * root)
		if Log(1-s.Float()) < float64(normal*normal/2)+float64(d*(1-cube+Log(cube))) {
			return Log(d*cube) + Log(1-s.Float())/shape
		}
	}
}

// Log is the natural logarithm of a positive number, by the series of 2 atanh, because math.Log's last bit varies by CPU.
func Log(x float64) float64 {
	fraction, exponent := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, exponent = fraction+fraction, exponent-1
	}
	ratio, series := (fraction-1)/(fraction+1), 0.0
	for power := 21.0; power > 0; power -= 2 {
		series = float64(series*ratio*ratio) + 2/power
	}
	return float64(series*ratio) + float64(float64(exponent)*math.Ln2)
}

// Exp is the exponential function, by its Taylor series, for the same reason.
func Exp(x float64) float64 {
	const beyondRange = 800
	x = min(max(x, -beyondRange), beyondRange)
	doublings := math.Round(x / math.Ln2)
	rest, series := x-float64(doublings*math.Ln2), 1.0
	for term := 14.0; term > 0; term-- {
		series = 1 + float64(series*rest/term)
	}
	return math.Ldexp(series, int(doublings))
}
