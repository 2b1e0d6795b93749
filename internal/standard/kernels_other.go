//go:build !amd64

package standard

func accumulateAVX2(*sums, []float32, float64) { panic("no AVX2") }

func scaleAVX2(_, _ []float32, _, _ float32) { panic("no AVX2") }
