package png

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stoker-ml/stoker/internal/testenv/guard"
)

// standardPaeth is the predictor as section 9.4 defines it.
func standardPaeth(left, up, corner int) int {
	distance := func(v int) int { return max(left+up-corner-v, v-(left+up-corner)) }
	best := left
	for _, v := range [...]int{up, corner} {
		if distance(v) < distance(best) {
			best = v
		}
	}
	return best
}

func TestPaethEqualsTheStandard(t *testing.T) {
	for left := range 256 {
		for up := range 256 {
			for corner := range 256 {
				if got, want := paeth(left, up, corner), standardPaeth(left, up, corner); got != want {
					t.Fatalf("paeth(%d, %d, %d) = %d, want %d", left, up, corner, got, want)
				}
			}
		}
	}
}

func TestFastFiltersEqualPortableOnes(t *testing.T) {
	const longest = 800
	random := rand.New(rand.NewPCG(1, 2))
	dst, src, above := guard.Bytes(t, longest+slack), guard.Bytes(t, longest+slack), guard.Bytes(t, longest+slack)
	for _, step := range []int{1, 2, 3, 4, 6, 8} {
		for pixels := range longest / 8 {
			mask := byte(0xff >> (pixels % 2 * 6)) // few levels make ties
			for i := range src {
				src[i], above[i] = byte(random.Uint32())&mask, byte(random.Uint32())&mask
			}
			from, want := longest-pixels*step, make([]byte, pixels*step)
			for filter := range filters {
				portableFilters[filter](want, src[from:], above[from:], step)
				filters[filter](dst[from:longest], src[from:], above[from:], step)
				if !bytes.Equal(dst[from:longest], want) {
					t.Fatalf("filter %d differs on %d pixels of %d bytes", filter, pixels, step)
				}
			}
		}
	}
}
