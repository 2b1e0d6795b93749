package spectral

import (
	"fmt"
	"slices"

	"github.com/stoker-ml/stoker/internal/random"
)

// Fourier is a short-time Fourier transform, with the meaning of torch.stft's parameters.
type Fourier struct {
	Size, Hop int
	// Margin is added at both ends of a clip, as its mirror image if Reflects and otherwise as silence.
	Margin   int
	Reflects bool
	// Magnitudes asks for the square root of the power.
	Magnitudes bool
	// Stages take a frame to the real and imaginary part of each bin, in turn.
	Stages []Matrix
}

// Bins is the number of frequencies.
func (f *Fourier) Bins() int { return f.Size/2 + 1 }

// Frames is the number of frames in a clip of at least Shortest samples.
func (f *Fourier) Frames(samples int) int { return 1 + (samples+2*f.Margin-f.Size)/f.Hop }

// Shortest is the fewest samples that make a frame.
func (f *Fourier) Shortest() int {
	if f.Reflects && f.Margin > 0 {
		return f.Margin + 1
	}
	return max(f.Size-2*f.Margin, 1)
}

// Cosine is the periodic window of the Hann and Hamming family, in the middle of a frame.
func Cosine(floor float64, length, size int) []float64 {
	window := make([]float64, size)
	for i := range length {
		_, cos := random.SinCos(360 * float64(i) / float64(length))
		window[(size-length)/2+i] = floor + float64((1-floor)*float64((1-cos)/2))
	}
	return window
}

// Factorize returns the stages of Cooley and Tukey's transform of a windowed frame.
func Factorize(window []float64) ([]Matrix, error) {
	radices := radicesOf(len(window))
	if 2*len(window)*radices[0] > maxTerms {
		return nil, fmt.Errorf("%d has the prime factor %d, which would make its transform very slow", len(window), radices[0])
	}
	stages, length := make([]Matrix, len(radices)), 1
	for i, radix := range radices {
		stages[i] = merge(window, length, radix)
		length *= radix
	}
	return stages, nil
}

// radicesOf puts the largest prime factor first, where the inputs are real and so half as many.
func radicesOf(size int) (radices []int) {
	for factor := 2; size > 1; factor++ {
		for ; size%factor == 0; size /= factor {
			radices = append(radices, factor)
		}
	}
	if slices.Reverse(radices); len(radices) > 1 && radices[0] == 2 {
		radices = append([]int{4}, radices[2:]...) // as cheap as a first stage of 2, since its twiddles are 0 and 1
	}
	return radices
}

// merge is the stage that joins transforms of some length into ones radix times as long.
// A transform of n real numbers is symmetric, and so takes n rows: bin 0, and then each bin's real and imaginary part.
func merge(window []float64, length, radix int) (m Matrix) {
	merged := length * radix
	groups := len(window) / merged
	// addRow sums the parts' bins, each turned by its twiddle and then back by phase, and keeps the real part.
	addRow := func(group, bin int, phase float64) {
		for part := range radix {
			sin, cos := random.SinCos(360*float64(part*bin%merged)/float64(merged) + phase)
			first, own := (group+groups*part)*length, bin%length
			if 2*own > length {
				own, sin = length-own, -sin
			}
			if length == 1 {
				cos *= window[first]
			}
			if m.add(first+max(2*own-1, 0), cos); own > 0 && 2*own < length {
				m.add(first+2*own, sin)
			}
		}
		m.endRow()
	}
	for group := range groups {
		for bin := range merged/2 + 1 {
			addRow(group, bin, 0)
			if complex := bin > 0 && 2*bin < merged; complex || groups == 1 {
				addRow(group, bin, 90)
			}
		}
	}
	return m
}
