package kernel

import (
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/sizing"
)

// half makes the shift that ends a weighted sum round to the nearest level.
const half = 1 << (primitive.WeightBits - 1)

// portable resamples in plain Go.
type portable struct {
	across pixel.Buffer // one plane after the horizontal pass
	sums   []int32
}

func (p *portable) resample(dst, source pixel.Image, x, y *primitive.Taps) {
	across := p.across.Image(dst.Width, source.Height, 1)
	p.sums = sizing.Resize(p.sums, dst.Width)
	for channel := range source.Channels {
		for row := range source.Height {
			mixAcross(across.Row(0, row), source.Row(channel, row), x)
		}
		for row, first := range y.First {
			mixDown(dst.Row(channel, row), p.sums, across, int(first), y.Weights[row*y.Count:][:y.Count])
		}
	}
}

func mixAcross(dst, source []byte, x *primitive.Taps) {
	count, weights := x.Count, x.Weights
	for i, first := range x.First {
		sum, run := int32(half), source[first:][:count]
		for k, weight := range weights[i*count:][:count] {
			sum += weight * int32(run[k])
		}
		dst[i] = toLevel(sum)
	}
}

func mixDown(dst []byte, sums []int32, source pixel.Image, first int, weights []int32) {
	clear(sums)
	for k, weight := range weights {
		for i, level := range source.Row(0, first+k)[:len(sums)] {
			sums[i] += weight * int32(level)
		}
	}
	for i, sum := range sums {
		dst[i] = toLevel(sum + half)
	}
}

func toLevel(sum int32) byte { return byte(min(max(sum>>primitive.WeightBits, 0), 255)) }
