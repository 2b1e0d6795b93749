package kernel

import (
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/sizing"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func (s *Scratch) store(dst []byte, m pixel.Image, store *primitive.Store) {
	area, size := m.Width*m.Height, store.DType.Size()
	dst = dst[:area*m.Channels*size]
	if store.DType == tensor.Uint8 {
		arrange(dst, m, store.Layout)
		return
	}
	if store.Layout == primitive.HWC || m.Stride != m.Width {
		s.levels = sizing.Resize(s.levels, area*m.Channels)
		arrange(s.levels, m, store.Layout)
		m.Pix, m.PlaneStride = s.levels, area
	}
	if store.Layout == primitive.HWC {
		normalize(dst, s.levels, store, 0, m.Channels)
		return
	}
	for channel := range m.Channels {
		normalize(dst[channel*area*size:], m.Pix[channel*m.PlaneStride:][:area], store, channel, 1)
	}
}

// arrange writes the levels of m densely.
func arrange(dst []byte, m pixel.Image, layout primitive.Layout) {
	m = joinDenseRows(m)
	if layout == primitive.HWC && m.Channels > 1 {
		for y := range m.Height {
			interleave(dst[y*m.Width*m.Channels:], m, y)
		}
		return
	}
	for channel := range m.Channels {
		for y := range m.Height {
			dst = dst[copy(dst, m.Row(channel, y)):]
		}
	}
}

func interleave(dst []byte, m pixel.Image, y int) {
	done := interleaveVectors(dst, m, y)
	for channel := range m.Channels {
		for x, level := range m.Row(channel, y)[done:] {
			dst[(done+x)*m.Channels+channel] = level
		}
	}
}

// normalize converts levels that belong in turn to the given number of channels, from first on.
func normalize(dst, levels []byte, store *primitive.Store, first, channels int) {
	done := normalizeVectors(dst, levels, store, first, channels)
	for i := done; i < min(done+channels, len(levels)); i++ {
		table := &store.Table[first+i%channels]
		if store.DType == tensor.Float32 {
			lookUp(tensor.View[uint32](dst)[i:], levels[i:], table, channels)
		} else {
			lookUp(tensor.View[uint16](dst)[i:], levels[i:], table, channels)
		}
	}
}

func lookUp[T uint16 | uint32](dst []T, levels []byte, table *[256]uint32, step int) {
	for i := 0; i < len(levels); i += step {
		dst[i] = T(table[levels[i]])
	}
}
