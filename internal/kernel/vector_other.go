//go:build !amd64

package kernel

import (
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// vector declines all work on architectures that have no assembly.
type vector struct{}

func (*vector) fuses(*primitive.Resample, *primitive.Store) bool { return false }

func (*vector) render([]byte, pixel.Image, *primitive.Taps, *primitive.Taps, primitive.Filter, *primitive.Store) {
}

func (*vector) resample(_, _ pixel.Image, _, _ *primitive.Taps, _ *primitive.Resample) bool {
	return false
}

func interleaveVectors([]byte, pixel.Image, int) int { return 0 }

func normalizeVectors(_, _ []byte, _ *primitive.Store, _, _ int) int { return 0 }

func (*vector) warp(_, _ pixel.Image, _ *primitive.Warp) bool { return false }

func blendVectors(_, _ []byte, _ tensor.DType, _ float32) int { return 0 }

func lookUpVectors(_, _ []byte, _ *[256]uint8) bool { return false }

func sumGreyVectors([]byte, int) (sum, done int) { return 0, 0 }

func extremeVectors(pixel.Image, int) (darkest, brightest uint8, done int) { return 255, 0, 0 }

func saturateVectors(_, _ pixel.Image, _ float32) bool { return false }

func turnHueVectors(_, _ pixel.Image, _ uint8) bool { return false }

func sharpenVectors(_, _ []byte, _ int, _ float32) bool { return false }

func widenVectors([]int16, []byte) bool { return false }

func narrowVectors([]byte, []int16) bool { return false }

func convolveVectors(_, _ []int16, _ int, _ []int16) bool { return false }

func drawVectors([]float32, uint64, int) int { return 0 }

func addNoiseVectors(_, _ []byte, _ []float32, _ *primitive.Noise) int { return 0 }
