// Package strided copies a view of an array: its axes cut, padded, reversed or reordered.
package strided

import (
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// Axis is one axis of a view. Its i-th place shows place First + i*Step of an axis of the array,
// which has Stored places that lie Stride elements apart.
type Axis struct {
	First, Step, Length int
	Stored, Stride      int
}

// Room holds the axes of all but the rarest views, without allocating.
type Room [8]Axis

// Whole is the view that shows a row-major array as it is.
func (r *Room) Whole(shape tensor.Shape) []Axis {
	axes := r[:0]
	for i, length := range shape {
		axes = append(axes, Axis{Step: 1, Length: length, Stored: length, Stride: shape[i+1:].Elements()})
	}
	return axes
}

// Outside is what a view shows beyond the array, which it may reach only along axes with a Step of 1.
type Outside struct {
	Border primitive.Border
	// Fill is the bits of a constant border's element.
	Fill uint64
}

// Copy fills dst, in row-major order, with a view of src, whose elements have the given size.
func Copy(dst, src []byte, size int, axes []Axis, outside Outside) {
	switch {
	case len(dst) == 0:
	case len(axes) == 0:
		copy(dst, src)
	case size == 1:
		copyAs[uint8](dst, src, axes, outside)
	case size == 2:
		copyAs[uint16](dst, src, axes, outside)
	case size == 4:
		copyAs[uint32](dst, src, axes, outside)
	default:
		copyAs[uint64](dst, src, axes, outside)
	}
}

func copyAs[T tensor.Number](dst, src []byte, axes []Axis, outside Outside) {
	filler := T(outside.Fill)
	if len(src) == 0 {
		fill(tensor.View[T](dst), filler)
		return
	}
	var room Room
	gather(tensor.View[T](dst), tensor.View[T](src), merge(room[:0], axes), outside.Border, filler)
}

// merge joins neighbouring axes that run through the array as one, so that rows are long.
func merge(merged, axes []Axis) []Axis {
	for _, axis := range axes {
		if last := len(merged) - 1; last >= 0 && axis.whole() && merged[last].within() && merged[last].Stride == axis.Stored*axis.Stride {
			outer := merged[last]
			merged[last] = Axis{First: outer.First * axis.Stored, Step: 1, Length: outer.Length * axis.Stored, Stored: outer.Stored * axis.Stored, Stride: axis.Stride}
		} else {
			merged = append(merged, axis)
		}
	}
	return merged
}

func (a Axis) within() bool { return a.Step == 1 && a.First >= 0 && a.First+a.Length <= a.Stored }

func (a Axis) whole() bool { return a.within() && a.Length == a.Stored }

// transpose copies tile by tile, so that both arrays' cache lines are used up while they are at hand.
func transpose[T tensor.Number](dst, src []T, rows, columns Axis) {
	const tileArea, tileWidth = 2048, 32
	width := min(columns.Length, tileWidth)
	height := min(rows.Length, tileArea/width)
	width = tileArea / height
	for top := 0; top < rows.Length; top += height {
		for left := 0; left < columns.Length; left += width {
			bottom, right := min(top+height, rows.Length), min(left+width, columns.Length)
			corner := src[rows.First+top+(columns.First+left)*columns.Stride:]
			if right-left >= bottom-top { // the longer side is the inner loop
				for row := top; row < bottom; row++ {
					copyRow(dst[row*columns.Length:][left:right], corner, row-top, columns.Stride)
				}
				continue
			}
			for column := left; column < right; column++ {
				scatter(dst[top*columns.Length+column:], corner[(column-left)*columns.Stride:][:bottom-top], columns.Length)
			}
		}
	}
}

func scatter[T tensor.Number](dst, src []T, stride int) {
	at := 0
	for ; len(src) >= 4; src, at = src[4:], at+4*stride {
		dst[at], dst[at+stride], dst[at+2*stride], dst[at+3*stride] = src[0], src[1], src[2], src[3]
	}
	for i, value := range src {
		dst[at+i*stride] = value
	}
}

func gather[T tensor.Number](dst, src []T, axes []Axis, border primitive.Border, filler T) {
	axis := axes[0]
	if len(axes) == 2 && axis.Stride == 1 && axis.within() && axes[1].within() {
		transpose(dst, src, axis, axes[1])
		return
	}
	from, to := 0, 0 // the places that are copied at once
	if len(axes) == 1 {
		from, to = axis.inside()
		copyRow(dst[from:to], src, (axis.First+from*axis.Step)*axis.Stride, axis.Step*axis.Stride)
	}
	size := len(dst) / axis.Length
	for _, span := range [][2]int{{0, from}, {to, axis.Length}} {
		for i := span[0]; i < span[1]; i++ {
			switch place := border.Fold(axis.First+i*axis.Step, axis.Stored); {
			case place == primitive.Outside:
				fill(dst[i*size:][:size], filler)
			case len(axes) == 1:
				dst[i] = src[place*axis.Stride]
			default:
				gather(dst[i*size:][:size], src[place*axis.Stride:], axes[1:], border, filler)
			}
		}
	}
}

func copyRow[T tensor.Number](dst, src []T, first, stride int) {
	if stride == 1 && len(dst) > 0 {
		copy(dst, src[first:])
		return
	}
	for ; len(dst) >= 4; dst, first = dst[4:], first+4*stride {
		dst[0], dst[1], dst[2], dst[3] = src[first], src[first+stride], src[first+2*stride], src[first+3*stride]
	}
	for i := range dst {
		dst[i] = src[first+i*stride]
	}
}

func fill[T tensor.Number](dst []T, filler T) {
	for i := range dst {
		dst[i] = filler
	}
}

// inside is the range of the view's places that lie in the array.
func (a Axis) inside() (from, to int) {
	if a.Step != 1 {
		return 0, a.Length
	}
	from = min(max(-a.First, 0), a.Length)
	return from, min(max(a.Stored-a.First, from), a.Length)
}
