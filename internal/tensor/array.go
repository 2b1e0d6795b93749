package tensor

import (
	"image"
	"slices"

	"github.com/stoker-ml/stoker/internal/pixel"
)

// Array is one sample's field in host memory, which is reused from sample to sample.
// Bytes and text use only Data.
type Array struct {
	DType DType
	Shape Shape
	Data  []byte
	// Canvas is the size of the image that boxes or keypoints were drawn on, if the source knows it.
	Canvas image.Point
	// Mirror gives, for each keypoint, the one that it becomes in a mirror image. Nil leaves them as they are.
	Mirror []int
	// Rate is the sample rate of audio.
	Rate int

	// exact is set if Data needs no room beyond its end.
	exact bool
}

// Reset gives the array a type and a shape, and leaves its elements undefined.
func (a *Array) Reset(dtype DType, shape ...int) {
	size := Shape(shape).Elements() * dtype.Size()
	*a = Array{DType: dtype, Shape: append(a.Shape[:0], shape...), Data: a.room(size), exact: a.exact}
}

// Occupy makes an array that no image kernel will read use the given memory, for as long as that suffices.
func Occupy(a *Array, memory []byte) { a.Data, a.exact = slices.Clip(memory), true }

func (a *Array) room(size int) []byte {
	if a.exact {
		return slices.Grow(a.Data[:0], size)[:size]
	}
	return slices.Grow(a.Data[:0], size+pixel.Slack)[:size]
}

// Set makes a a copy of other.
func (a *Array) Set(other *Array) {
	data, shape, exact := a.room(len(other.Data)), append(a.Shape[:0], other.Shape...), a.exact
	copy(data, other.Data)
	*a = *other
	a.Shape, a.Data, a.exact = shape, data, exact
}

// KeepRows removes the rows that are not in kept, which ascends.
func (a *Array) KeepRows(kept []int) {
	size := a.Shape[1:].Elements() * a.DType.Size()
	a.Data, a.Shape[0] = Arrange(a.Data, size, kept), len(kept)
}

// Arrange moves rows of the given size in place, so that row i is what row rows[i] was.
// Either rows ascend, or some repeat a row that stays where it is.
func Arrange(data []byte, size int, rows []int) []byte {
	for row, source := range rows {
		if row != source {
			copy(data[row*size:][:size], data[source*size:])
		}
	}
	return data[:len(rows)*size]
}

// Embed copies an array into the first corner of a larger one, and fills the rest with one element.
func Embed(dst []byte, dstShape Shape, src []byte, srcShape Shape, element []byte) {
	if slices.Equal(dstShape, srcShape) {
		copy(dst, src)
		return
	}
	dstRow, srcRow := dstShape[1:].Elements()*len(element), srcShape[1:].Elements()*len(element)
	if slices.Equal(dstShape[1:], srcShape[1:]) {
		copy(dst, src)
	} else {
		for row := range srcShape[0] {
			Embed(dst[row*dstRow:][:dstRow], dstShape[1:], src[row*srcRow:][:srcRow], srcShape[1:], element)
		}
	}
	rest := dst[srcShape[0]*dstRow:]
	for filled := copy(rest, element); filled < len(rest); filled *= 2 {
		copy(rest[filled:], rest[:filled])
	}
}
