package codec

import (
	"bytes"
	"testing"

	"github.com/stoker-ml/stoker/internal/codec/guard"
	"github.com/stoker-ml/stoker/internal/pixel"
)

func guardedCopy(t testing.TB, data []byte) []byte {
	t.Helper()
	return append(guard.Bytes(t, len(data))[:0], data...)
}

func guardedImage(t testing.TB, width, height, channels int) pixel.Image {
	t.Helper()
	return pixel.Layout(guard.Bytes(t, pixel.Size(width, height, channels)), width, height, channels)
}

func TestGatherEqualsPortable(t *testing.T) {
	memory, dst := guardedCopy(t, randomBytes(newRandom(), 2000)), guard.Bytes(t, 128)
	for step := 1; step <= 8; step++ {
		for width := 1; width <= len(dst); width++ {
			for _, spare := range []int{0, 1, 31, 256} {
				size := (width-1)*step + 1
				src := memory[len(memory)-size-spare:][:size]
				got, want := dst[(len(dst)-width)&^31:][:width], make([]byte, width)
				kernels.gather(got, src, step)
				portableKernels.gather(want, src, step)
				if !bytes.Equal(got, want) {
					t.Fatalf("step %d, width %d, %d spare bytes", step, width, spare)
				}
			}
		}
	}
}

func TestLumaEqualsPortable(t *testing.T) {
	random := newRandom()
	for _, width := range []int{1, 15, 16, 17, 32, 33, 100_000} {
		src, got, want := guardedImage(t, width, 1, 3), guardedImage(t, width, 1, 1).Row(0, 0), make([]byte, width)
		copy(src.Pix, randomBytes(random, len(src.Pix)))
		kernels.luma(got, src.Row(0, 0), src.Row(1, 0), src.Row(2, 0))
		portableKernels.luma(want, src.Row(0, 0), src.Row(1, 0), src.Row(2, 0))
		if !bytes.Equal(got, want) {
			t.Errorf("width %d", width)
		}
	}
}

func TestTransposeEqualsPortable(t *testing.T) {
	const stride, last = 21, 21 * (tileSize - 1)
	src := guardedCopy(t, randomBytes(newRandom(), last+tileSize))
	directions := []tile{{start: 0, stride: stride}, {start: last, stride: -stride}}
	for _, from := range directions {
		for _, to := range directions {
			got, want := to, to
			from.pix, got.pix, want.pix = src, guard.Bytes(t, len(src)), make([]byte, len(src))
			kernels.transpose(got, from)
			portableKernels.transpose(want, from)
			if !bytes.Equal(got.pix, want.pix) {
				t.Errorf("strides %d and %d", from.stride, to.stride)
			}
		}
	}
}
