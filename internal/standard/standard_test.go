package standard

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestKernelsEqualPortableCode(t *testing.T) {
	if !useAVX2 {
		t.Skip("this CPU lacks AVX2")
	}
	defer func() { useAVX2 = true }()
	random := rand.New(rand.NewPCG(1, 1))
	for count := 1; count < 300; count++ {
		values := make([]float32, count)
		for i := range values {
			values[i] = float32(random.NormFloat64()*30 + 1000)
		}
		var results [2][]float32
		for i := range results {
			useAVX2, results[i] = i == 0, make([]float32, count)
			mean, std := Moments(values, 1, 0)
			Scale(results[i], values, 1, mean, std)
		}
		if !slices.Equal(results[0], results[1]) {
			t.Fatalf("%d values become %v with AVX2, and %v without", count, results[0], results[1])
		}
	}
}
