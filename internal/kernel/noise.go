package kernel

import (
	"image"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/sizing"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// draw returns n of a key's normal values, from first on. They are valid until the next draw.
func (s *Scratch) draw(key uint64, first, n int) []float32 {
	s.values = sizing.Resize(s.values, n)
	for i := drawVectors(s.values, key, first); i < n; i++ {
		s.values[i] = primitive.Normal(key, first+i)
	}
	return s.values
}

func (s *Scratch) addNoise(dst, source pixel.Image, noise *primitive.Noise) {
	for channel := range source.Channels {
		for y := range source.Height {
			row, levels := dst.Row(channel, y), source.Row(channel, y)
			normals := s.draw(noise.Key, (channel*source.Height+y)*source.Width, source.Width)
			for x := addNoiseVectors(row, levels, normals, noise); x < len(row); x++ {
				row[x] = primitive.Truncate(float32(levels[x]) + (noise.Offset + float32(noise.Scale*normals[x])))
			}
		}
	}
}

func erase(dst, source pixel.Image, e *primitive.Erase) {
	pixel.Copy(dst, source)
	box := dst.Crop(e.Box)
	for channel := range source.Channels {
		for y := range box.Height {
			row, first := box.Row(channel, y), (channel*box.Height+y)*box.Width
			if !e.Random {
				paint(row, uint8(e.Value[channel]))
				continue
			}
			for x := range row {
				row[x] = primitive.Uniform(e.Key, first+x)
			}
		}
	}
}

func (s *Scratch) eraseStored(dst []byte, size image.Point, channels int, store *primitive.Store, e *primitive.Erase) {
	pixelStep, channelStep := 1, size.X*size.Y
	if store.Layout == primitive.HWC {
		pixelStep, channelStep = channels, 1
	}
	width, height := e.Box.Dx(), e.Box.Dy()
	s.values = sizing.Resize(s.values, width)
	for channel := range channels {
		values := s.values
		for x := range values {
			values[x] = e.Value[channel]
		}
		for y := range height {
			if e.Random {
				values = s.draw(e.Key, (channel*height+y)*width, width)
			}
			first := channel*channelStep + ((e.Box.Min.Y+y)*size.X+e.Box.Min.X)*pixelStep
			storeValues(dst[first*store.DType.Size():], pixelStep, values, store.DType)
		}
	}
}

// storeValues writes elements that lie a step apart.
func storeValues(dst []byte, step int, values []float32, dtype tensor.DType) {
	if dtype == tensor.Float32 {
		elements := tensor.View[float32](dst)
		for i, value := range values {
			elements[i*step] = value
		}
		return
	}
	halves := tensor.View[uint16](dst)
	for i, value := range values {
		halves[i*step] = uint16(primitive.FloatBits(value, dtype))
	}
}
