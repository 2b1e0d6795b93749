package random

import (
	"math"
	"slices"
	"testing"
)

func TestLogAndExpMatchTheLibrary(t *testing.T) {
	stream := New(0, Augmenting)
	for range 10000 {
		x := stream.Uniform(-700, 700) * stream.LogUniform(1e-9, 1)
		want := math.Exp(x)
		if got := Exp(x); math.Abs(got/want-1) > 1e-12 {
			t.Fatalf("Exp(%v) is %v, want %v", x, got, want)
		}
		if got := Log(want); math.Abs(got/math.Log(want)-1) > 1e-14 {
			t.Fatalf("Log(%v) is %v, want %v", want, got, math.Log(want))
		}
	}
	if low, high := Exp(-1e9), Exp(1e9); low != 0 || !math.IsInf(high, 1) {
		t.Errorf("beyond its range exp gives %v and %v", low, high)
	}
}

// Each draw goes through its distribution function, and faces a Kolmogorov-Smirnov test.
func TestShapedDistributions(t *testing.T) {
	const count = 20000
	for name, draw := range map[string]func(*Stream) float64{
		"Normal":    func(s *Stream) float64 { return math.Erfc(-s.Normal()/math.Sqrt2) / 2 },
		"Beta(1/2)": func(s *Stream) float64 { return math.Asin(math.Sqrt(s.Beta(0.5))) * 2 / math.Pi },
		"Beta(1)":   func(s *Stream) float64 { return s.Beta(1) },
		"Beta(2)":   func(s *Stream) float64 { x := s.Beta(2); return x * x * (3 - 2*x) },
	} {
		values := make([]float64, count)
		for i := range values {
			stream := New(0, Augmenting).Fork(i)
			values[i] = draw(&stream)
		}
		slices.Sort(values)
		for i, value := range values {
			if !(math.Abs(value-float64(i)/count) < 1.95/math.Sqrt(count)) {
				t.Fatalf("%s: value %d of %d is %v", name, i, count, value)
			}
		}
	}
}

// The hash changes if a compiler fuses an operation, as it may on arm64 and with GOAMD64=v3.
func TestShapedDrawsKeepTheirBits(t *testing.T) {
	stream, hash := New(0, Augmenting), uint64(0)
	for range 5000 {
		hash = Mix(hash ^ math.Float64bits(stream.Normal()))
		hash = Mix(hash ^ math.Float64bits(stream.Beta(stream.LogUniform(0.001, 100))))
	}
	if want := uint64(0x963d1565d0fc36eb); hash != want {
		t.Errorf("got %#x, want %#x", hash, want)
	}
}
