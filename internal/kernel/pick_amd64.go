package kernel

import (
	"slices"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/sizing"
)

// picker moves pixels without filtering them: it flips, pads and enlarges by the nearest pixel.
type picker struct {
	offsets  []int32 // where each window starts in a source row
	shuffles []byte  // each output's place in its window
}

// prepare fails if the sources of neighbouring outputs lie too far apart.
func (p *picker) prepare(x *primitive.Taps) bool {
	width := sizing.RoundUp(len(x.First), step)
	p.offsets, p.shuffles = sizing.Resize(p.offsets, width/window), sizing.Resize(p.shuffles, width)
	clear(p.offsets)
	for i := 0; i < len(x.First); i += window {
		sources := x.First[i:min(i+window, len(x.First))]
		offset := slices.Min(sources)
		p.offsets[i/window] = offset
		for k, source := range sources {
			if source-offset >= window {
				return false
			}
			p.shuffles[i+k] = byte(source - offset)
		}
	}
	return true
}

func (p *picker) pick(dst, source pixel.Image, y *primitive.Taps) {
	for channel := range source.Channels {
		pickRows(&dst.Pix[channel*dst.PlaneStride], dst.Stride, &source.Pix[channel*source.PlaneStride], source.Stride,
			y.First, &p.offsets[0], p.shuffles)
	}
}
