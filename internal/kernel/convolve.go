package kernel

import (
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/sizing"
)

// sharpen blends from Pillow's smoothing filter, which leaves the outermost pixels as they are.
func sharpen(dst, source pixel.Image, factor float32) {
	last := source.Width - 1
	for channel := range source.Channels {
		for y := range source.Height {
			row, own := dst.Row(channel, y), source.Row(channel, y)
			if y == 0 || y == source.Height-1 || last < 2 {
				copy(row, own)
				continue
			}
			if above := source.Row(channel, y-1); !sharpenVectors(row[1:last], above, source.Stride, factor) {
				sharpenRow(row[1:last], above, own, source.Row(channel, y+1), factor)
			}
			row[0], row[last] = own[0], own[last]
		}
	}
}

// sharpenRow reads rows that start a pixel to the left of dst.
func sharpenRow(dst, above, own, below []byte, factor float32) {
	for x := range dst {
		sum := 4 * uint32(own[x+1])
		for k := x; k < x+3; k++ {
			sum += uint32(above[k]) + uint32(own[k]) + uint32(below[k])
		}
		dst[x] = primitive.Blend(uint8((sum+6)/13), own[x+1], factor)
	}
}

// blurrer holds the memory for a blur, whose values are levels with primitive.BlurLevelBits.
type blurrer struct {
	x, y   []int16 // weights
	row    []int16 // one row, between its reflections
	plane  []int16 // the rows after the horizontal pass, between theirs
	inward []int   // the place in row that each value of its left reflection shows
}

func (b *blurrer) blur(dst, source pixel.Image, blur *primitive.Blur) {
	b.x, b.y = blur.X.Weights(b.x), blur.Y.Weights(b.y)
	width, height, stride, left, top := dst.Width, dst.Height, dst.Stride, len(b.x), len(b.y)
	b.row, b.plane = sizing.Resize(b.row, stride+2*left), sizing.Resize(b.plane, stride*(height+2*top))
	b.inward = sizing.Resize(b.inward, left)
	for k := range b.inward {
		b.inward[k] = left + primitive.Reflect.Fold(k-left, width)
	}
	planeRow := func(y int) []int16 { return b.plane[(top+y)*stride:][:width] }
	for channel := range source.Channels {
		for y := range height {
			widen(b.row[left:], source.Row(channel, y))
			reflectEnds(b.row[:width+2*left], b.inward)
			convolve(planeRow(y), b.row, 1, b.x)
		}
		for k := 1; k <= top; k++ {
			copy(planeRow(-k), planeRow(primitive.Reflect.Fold(-k, height)))
			copy(planeRow(height-1+k), planeRow(primitive.Reflect.Fold(height-1+k, height)))
		}
		for y := range height {
			convolve(b.row[:width], b.plane[y*stride:], stride, b.y)
			narrow(dst.Row(channel, y), b.row)
		}
	}
}

// reflectEnds fills both ends of a row. The right one mirrors the left.
func reflectEnds(row []int16, inward []int) {
	last := len(row) - 1
	for k, shown := range inward {
		row[k], row[last-k] = row[shown], row[last-shown]
	}
}

func widen(dst []int16, levels []byte) {
	if widenVectors(dst, levels) {
		return
	}
	for x, level := range levels {
		dst[x] = int16(level) << primitive.BlurLevelBits
	}
}

func narrow(dst []byte, values []int16) {
	if narrowVectors(dst, values) {
		return
	}
	for x := range dst {
		dst[x] = byte((values[x] + 1<<(primitive.BlurLevelBits-1)) >> primitive.BlurLevelBits)
	}
}

// convolve mixes values that lie a step apart. They start with the first tap of the first output.
func convolve(dst, values []int16, step int, weights []int16) {
	if len(weights) == 0 {
		copy(dst, values)
		return
	}
	if convolveVectors(dst, values, step, weights) {
		return
	}
	for x := range dst {
		centre := x + len(weights)*step
		own := int32(values[centre])
		sum := own
		for k, weight := range weights {
			bend := int32(values[centre-(k+1)*step]) + int32(values[centre+(k+1)*step]) - 2*own
			sum += (int32(weight)*bend + 1<<(primitive.BlurWeightBits-1)) >> primitive.BlurWeightBits
		}
		dst[x] = int16(min(max(sum, 0), 255<<primitive.BlurLevelBits))
	}
}
