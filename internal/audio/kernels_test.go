package audio

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stoker-ml/stoker/internal/tensor"
	"github.com/stoker-ml/stoker/internal/testenv/guard"
)

func TestKernelsEqualTheirPortableTwins(t *testing.T) {
	t.Parallel()
	random := rand.NewChaCha8([32]byte{})
	noise := func(size int) []byte {
		data := guard.Bytes(t, size)
		_, _ = random.Read(data)
		return data
	}
	for n := 1; n <= 40; n++ {
		got, want := tensor.View[float32](noise(4*n)), make([]float32, n)
		compare := func(kernel string) {
			if !slices.Equal(got, want) {
				t.Errorf("%s differs for %d samples", kernel, n)
			}
		}
		for _, stride := range []int{2, 4, 6} {
			src := noise((n-1)*stride + 2)
			kernels.fromInt16(got, src, stride, scale(12))
			fromInt16(want, src, stride, scale(12))
			compare("fromInt16")
		}
		other, src := slices.Clone(want), tensor.View[int32](noise(4*n))
		kernels.fromInt32(got, src, scale(32))
		fromInt32(want, src, scale(32))
		compare("fromInt32")
		kernels.mix(got, other, 3)
		mix(want, other, 3)
		compare("mix")
	}
}
