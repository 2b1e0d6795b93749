package random

import (
	"math"
	"slices"
	"testing"
)

// The values are the first that SplitMix64 gives for the seed 1234567.
func TestStreamIsSplitMix64(t *testing.T) {
	stream := Stream{state: 1234567}
	for _, want := range []uint64{6457827717110365317, 3203168211198807973, 9817491932198370423} {
		if got := stream.Uint64(); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}

func TestNeighbouringKeysShareNoValues(t *testing.T) {
	seen := map[uint64]bool{}
	for n := range 3 * 8 * 8 * 8 {
		stream := New(int64(n%8), Shuffling+Purpose(n/512)).Fork(n/8%8, n/64%8)
		for range 8 {
			value := stream.Uint64()
			if seen[value] {
				t.Fatalf("stream %d repeats a value of another", n)
			}
			seen[value] = true
		}
	}
}

// Each draw is mapped to [0, 1), and the first draws of consecutive keys face a Kolmogorov-Smirnov test.
func TestDistributions(t *testing.T) {
	const count = 20000
	for name, draw := range map[string]func(*Stream) float64{
		"Float":      (*Stream).Float,
		"IntN":       func(s *Stream) float64 { return (float64(s.IntN(7)) + s.Float()) / 7 },
		"Uniform":    func(s *Stream) float64 { return (s.Uniform(-3, 5) + 3) / 8 },
		"LogUniform": func(s *Stream) float64 { return math.Log(s.LogUniform(0.1, 30)/0.1) / math.Log(300) },
	} {
		values := make([]float64, count)
		for i := range values {
			stream := New(0, Augmenting).Fork(i)
			values[i] = draw(&stream)
		}
		slices.Sort(values)
		for i, value := range values {
			if value < 0 || value >= 1 || math.Abs(value-float64(i)/count) > 1.95/math.Sqrt(count) {
				t.Fatalf("%s: value %d of %d is %v", name, i, count, value)
			}
		}
	}
}
