//go:build !amd64

package kernel

import (
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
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
