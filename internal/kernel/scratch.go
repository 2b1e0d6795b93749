// Package kernel carries out primitives on the CPU. Each kernel has a portable version, and an AVX2 twin that gives the same bytes.
package kernel

import (
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
)

// Scratch is one worker's reusable memory. The zero value is ready.
type Scratch struct {
	results [2]pixel.Buffer // used in turn, so that one result can be the source of the next
	turn    int
	x, y    primitive.Taps
	narrow  pixel.Buffer
}

// Resample runs passes over source in turn. The result lives in s, or is a view of source,
// and is valid until the next call on s, whose source it may be.
func (s *Scratch) Resample(source pixel.Image, passes []primitive.Resample) pixel.Image {
	for i := range passes {
		pass := &passes[i]
		s.turn ^= 1
		result := s.results[s.turn].Image(pass.X.Length, pass.Y.Length, source.Channels)
		s.x.Build(pass.X, pass.Filter, pass.Border)
		s.y.Build(pass.Y, pass.Filter, pass.Border)
		reach := pass.Reach()
		narrow := s.narrow.Image(result.Width, reach.Max.Y, 1)
		for c := range source.Channels {
			for y := reach.Min.Y; y < reach.Max.Y; y++ {
				row := narrow.Row(0, y)
				for x := range row {
					row[x] = mix(&s.x, x, source.Row(c, y), 1, pass.Fill[c])
				}
			}
			for y := range result.Height {
				row := result.Row(c, y)
				for x := range row {
					row[x] = mix(&s.y, y, narrow.Pix[x:], narrow.Stride, pass.Fill[c])
					if s.x.First[x] == primitive.Outside {
						row[x] = pass.Fill[c]
					}
				}
			}
		}
		source = result
	}
	return source
}

func mix(t *primitive.Taps, i int, source []byte, step int, fill byte) byte {
	if t.First[i] == primitive.Outside {
		return fill
	}
	sum := int32(1 << (primitive.WeightBits - 1))
	for k, weight := range t.Weights[i*t.Count:][:t.Count] {
		sum += weight * int32(source[(int(t.First[i])+k)*step])
	}
	return byte(min(max(sum>>primitive.WeightBits, 0), 255))
}

// Render runs passes over source and writes the result, densely, into dst as store says.
func (s *Scratch) Render(dst []byte, source pixel.Image, passes []primitive.Resample, store *primitive.Store) {
	m := s.Resample(source, passes)
	size := store.DType.Size()
	for c := range m.Channels {
		for y := range m.Height {
			for x, level := range m.Row(c, y) {
				at := (c*m.Height+y)*m.Width + x
				if store.Layout == primitive.HWC {
					at = (y*m.Width+x)*m.Channels + c
				}
				bits := uint32(level)
				if store.Table != nil {
					bits = store.Table[c][level]
				}
				for b := range size {
					dst[at*size+b] = byte(bits >> (8 * b))
				}
			}
		}
	}
}
