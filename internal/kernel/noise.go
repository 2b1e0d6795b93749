package kernel

import (
	"image"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func addNoise(dst, source pixel.Image, noise *primitive.Noise) {
	for channel := range source.Channels {
		for y := range source.Height {
			row, first := dst.Row(channel, y), (channel*source.Height+y)*source.Width
			for x, level := range source.Row(channel, y) {
				change := noise.Offset + float32(noise.Scale*primitive.Normal(noise.Key, first+x))
				row[x] = primitive.Truncate(float32(level) + change)
			}
		}
	}
}

func erase(dst, source pixel.Image, e *primitive.Erase) {
	box := dst.Crop(e.Box)
	for channel := range source.Channels {
		for y := range source.Height {
			copy(dst.Row(channel, y), source.Row(channel, y))
		}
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

func eraseStored(dst []byte, size image.Point, channels int, store *primitive.Store, e *primitive.Erase) {
	if store.DType == tensor.Float32 {
		eraseElements(tensor.View[uint32](dst), size, channels, store, e)
	} else {
		eraseElements(tensor.View[uint16](dst), size, channels, store, e)
	}
}

func eraseElements[T uint16 | uint32](dst []T, size image.Point, channels int, store *primitive.Store, e *primitive.Erase) {
	pixelStep, channelStep := 1, size.X*size.Y
	if store.Layout == primitive.HWC {
		pixelStep, channelStep = channels, 1
	}
	drawn := 0
	for channel := range channels {
		element := T(primitive.FloatBits(e.Value[channel], store.DType))
		for y := e.Box.Min.Y; y < e.Box.Max.Y; y++ {
			row := dst[channel*channelStep+y*size.X*pixelStep:]
			for x := e.Box.Min.X; x < e.Box.Max.X; x++ {
				if e.Random {
					element = T(primitive.FloatBits(primitive.Normal(e.Key, drawn), store.DType))
					drawn++
				}
				row[x*pixelStep] = element
			}
		}
	}
}
