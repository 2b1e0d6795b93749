package codec

import (
	"bytes"
	"testing"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/testenv/guard"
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
	for _, size := range [][2]int{{1, 40}, {40, 15}, {16, 16}, {17, 33}, {48, 31}} {
		width, height := size[0], size[1]
		src := pixel.Image{Pix: guardedCopy(t, randomBytes(newRandom(), width*height)), Height: width, Stride: height}
		got := pixel.Image{Pix: guard.Bytes(t, width*height), Height: height, Stride: width}
		want := pixel.Image{Pix: make([]byte, width*height), Height: height, Stride: width}
		for _, upwards := range [][2]bool{{false, false}, {false, true}, {true, false}, {true, true}} {
			kernels.transpose(planeOf(got, 0, upwards[0]), planeOf(src, 0, upwards[1]), width, height)
			portableKernels.transpose(planeOf(want, 0, upwards[0]), planeOf(src, 0, upwards[1]), width, height)
			if !bytes.Equal(got.Pix, want.Pix) {
				t.Errorf("size %v, upwards %v", size, upwards)
			}
		}
	}
}
