package kernel

import (
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// minStream is the size from which a batch of such outputs would not stay in cache anyway.
const minStream = 64 << 10

// encoders holds the kernels that write each type.
var encoders = map[tensor.DType]struct {
	mixDown   func(dst *byte, dstStride, width int, ring []int32, ringStride int, first []int32, weights *int32, count int, mean, std float32, clamp, stream bool)
	normalize func(dst *byte, levels []byte, mean, std [3]float32, stream bool)
	blend     func(own []byte, other *byte, ownWeight, otherWeight float32)
}{
	tensor.Uint8:    {mixDown: mixDownUint8},
	tensor.Float32:  {mixDownFloat32, normalizeFloat32, blendFloat32},
	tensor.Float16:  {mixDownFloat16, normalizeFloat16, blendFloat16},
	tensor.BFloat16: {mixDownBFloat16, normalizeBFloat16, blendBFloat16},
}

// streams reports whether to write dst around the cache, which saves reading what is about to be replaced.
func streams(dst []byte) bool { return len(dst) >= minStream && address(dst)%step == 0 }

// interleaveVectors does the start of interleave's work, and returns how many pixels that was.
func interleaveVectors(dst []byte, m pixel.Image, y int) int {
	n := m.Width / step * step
	if !useAVX2 || m.Channels != 3 || n == 0 {
		return 0
	}
	interleaveRGB(dst[:3*n], &m.Row(0, y)[0], m.PlaneStride)
	return n
}

// normalizeVectors does the start of normalize's work, and returns how many levels that was.
func normalizeVectors(dst, levels []byte, store *primitive.Store, first, channels int) int {
	n := len(levels) / step * step
	if !useAVX2 || 3%channels != 0 || n == 0 {
		return 0
	}
	var mean, std [3]float32
	for i := range mean {
		mean[i], std[i] = store.Mean[first+i%channels], store.Std[first+i%channels]
	}
	stream := streams(dst[:n*store.DType.Size()])
	encoders[store.DType].normalize(&dst[0], levels[:n], mean, std, stream)
	if stream {
		storeFence()
	}
	return n
}

// blendVectors does the start of blendElements' work, and returns how many bytes that was.
func blendVectors(own, other []byte, dtype tensor.DType, weight float32) int {
	n := len(own) &^ (step*dtype.Size() - 1)
	if !useAVX2 || n == 0 {
		return 0
	}
	encoders[dtype].blend(own[:n], &other[0], weight, 1-weight)
	return n
}
