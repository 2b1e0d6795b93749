package order

import (
	"math/bits"

	"github.com/stoker-ml/stoker/internal/random"
)

const (
	feistelRounds = 8
	// A Feistel network on very few bits is measurably uneven.
	minHalfBits = 4
)

// permute returns where a keyed shuffle of n things puts thing i. It runs a Feistel network over
// the next power of four, again and again until the result falls below n.
func permute(i, n int, key uint64) int {
	half := max((bits.Len(uint(n-1))+1)/2, minHalfBits)
	mask := uint64(1)<<half - 1
	for x := uint64(i); ; {
		left, right := x>>half, x&mask
		for round := range uint64(feistelRounds) {
			left, right = right, left^random.Mix(key^(round<<32|right))&mask
		}
		if x = left<<half | right; x < uint64(n) {
			return int(x)
		}
	}
}
