// Package random gives streams of numbers that depend only on their keys: not on the CPU, the
// compiler or the Go release. Changing anything here changes every user's batches.
package random

import (
	"math"
	"math/bits"
)

const goldenGamma = 0x9e3779b97f4a7c15

// Mix is SplitMix64's finalizer, a bijection that spreads every input bit over the output.
func Mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Stream is a sequence of random numbers.
type Stream struct{ state uint64 }

// Purpose keeps the streams of one seed apart.
type Purpose int

// The purposes.
const (
	Shuffling Purpose = iota + 1
	Sampling
	Augmenting
)

// New returns the root of the streams for a seed and a purpose.
func New(seed int64, purpose Purpose) Stream {
	return Stream{state: Mix(uint64(seed) + goldenGamma)}.Fork(int(purpose))
}

// Fork returns an independent stream for each list of keys, and leaves s as it is.
func (s Stream) Fork(keys ...int) Stream {
	for _, key := range keys {
		s.state = Mix(Mix(s.state) + uint64(key)*goldenGamma + 1)
	}
	return s
}

// Uint64 draws 64 random bits.
func (s *Stream) Uint64() uint64 {
	s.state += goldenGamma
	return Mix(s.state)
}

// IntN draws from 0 to n-1.
func (s *Stream) IntN(n int) int {
	high, _ := bits.Mul64(s.Uint64(), uint64(n))
	return int(high)
}

// Float draws from [0, 1).
func (s *Stream) Float() float64 { return float64(float64(s.Uint64()>>11) / (1 << 53)) }

// Uniform draws from [low, high).
func (s *Stream) Uniform(low, high float64) float64 {
	return low + float64((high-low)*s.Float()) // the conversion forbids a fused multiply-add
}

// LogUniform draws from [low, high) so that the logarithm is uniform.
// It raises high/low to a random power by square roots, which unlike math.Exp are the same on every CPU.
func (s *Stream) LogUniform(low, high float64) float64 {
	const exponentBits = 24
	value, root := low, high/low
	for i, exponent := 0, s.Uint64(); i < exponentBits; i, exponent = i+1, exponent>>1 {
		if root = math.Sqrt(root); exponent&1 == 1 {
			value *= root
		}
	}
	return value
}
