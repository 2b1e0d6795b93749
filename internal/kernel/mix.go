package kernel

import (
	"image"
	"math"

	"github.com/x448/float16"

	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/sizing"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// mixPiece is how many bytes of each row are mixed at a time, so that those of all rows stay in cache.
const mixPiece = 4 << 10

// Mix mixes the rows of a batch of floating-point images in place. It does one of several parts of every row,
// and the parts may run at the same time.
func (s *Scratch) Mix(batch []byte, size image.Point, channels int, store *primitive.Store, mix *primitive.Mix, part, parts int) {
	planes, pixelBytes := channels, store.DType.Size()
	if store.Layout == primitive.HWC {
		planes, pixelBytes = 1, channels*pixelBytes
	}
	lineBytes := size.X * pixelBytes
	rowBytes := planes * size.Y * lineBytes
	if mix.Blends {
		lines := planes * size.Y
		s.mixRange(batch, rowBytes, lines*part/parts*lineBytes, lines*(part+1)/parts*lineBytes, store.DType, mix)
		return
	}
	box := mix.Box.Intersect(image.Rectangle{Max: size})
	lines := planes * box.Dy()
	for i := lines * part / parts; i < lines*(part+1)/parts; i++ {
		line := (i/box.Dy()*size.Y + box.Min.Y + i%box.Dy()) * lineBytes
		s.mixRange(batch, rowBytes, line+box.Min.X*pixelBytes, line+box.Max.X*pixelBytes, store.DType, mix)
	}
}

// mixRange mixes the same range of bytes in every row.
func (s *Scratch) mixRange(batch []byte, rowBytes, from, to int, dtype tensor.DType, mix *primitive.Mix) {
	for ; from < to; from += mixPiece {
		n := min(mixPiece, to-from)
		s.unmixed = sizing.Resize(s.unmixed, n*len(mix.Partners))
		for row, partner := range mix.Partners {
			own, other := batch[row*rowBytes+from:][:n], batch[partner*rowBytes+from:][:n]
			copy(s.unmixed[row*n:], own)
			if partner < row {
				other = s.unmixed[partner*n:][:n]
			}
			switch {
			case partner == row:
			case mix.Blends:
				blendElements(own, other, dtype, mix.Weight)
			default:
				copy(own, other)
			}
		}
	}
}

func blendElements(own, other []byte, dtype tensor.DType, weight float32) {
	done := blendVectors(own, other, dtype, weight)
	own, other = own[done:], other[done:]
	blend := func(own, other float32) float32 { return float32(own*weight) + float32(other*(1-weight)) }
	if dtype == tensor.Float32 {
		values := tensor.View[float32](own)
		for i, value := range tensor.View[float32](other) {
			values[i] = blend(values[i], value)
		}
		return
	}
	halves := tensor.View[uint16](own)
	for i, bits := range tensor.View[uint16](other) {
		halves[i] = uint16(primitive.FloatBits(blend(fromHalf(halves[i], dtype), fromHalf(bits, dtype)), dtype))
	}
}

func fromHalf(bits uint16, dtype tensor.DType) float32 {
	if dtype == tensor.Float16 {
		return float16.Frombits(bits).Float32()
	}
	return math.Float32frombits(uint32(bits) << 16)
}
