package scene

import (
	"math"
	"slices"

	"github.com/stoker-ml/stoker/internal/tensor"
)

// projection is a 3x3 matrix by rows. Its products are converted explicitly, which forbids fused multiply-adds.
type projection [9]float64

func scaleAndShift(scaleX, scaleY, shiftX, shiftY float64) projection {
	return projection{scaleX, 0, shiftX, 0, scaleY, shiftY, 0, 0, 1}
}

func (m *projection) apply(x, y float32) (float32, float32) {
	row := func(i int) float64 { return float64(m[i]*float64(x)) + float64(m[i+1]*float64(y)) + m[i+2] }
	return float32(row(0) / row(6)), float32(row(3) / row(6))
}

// inverted is the adjugate, which is the same projection as the inverse.
func (m projection) inverted() (inverse projection) {
	at := func(row, column int) float64 { return m[row%3*3+column%3] }
	for i := range inverse {
		row, column := i%3, i/3
		inverse[i] = float64(at(row+1, column+1)*at(row+2, column+2)) - float64(at(row+1, column+2)*at(row+2, column+1))
	}
	return inverse
}

// move maps the boxes and keypoints into the image as it now is, and cuts off what lies outside.
func (img *Image) move(m projection) {
	size := img.Size()
	width, height := float32(size.X), float32(size.Y)
	for _, boxes := range img.boxes {
		boxes.Canvas = size
		for box := range slices.Chunk(tensor.View[float32](boxes.Data), 4) {
			if isEmpty(box) {
				clear(box)
				continue
			}
			const far = math.MaxFloat32
			var left, top, right, bottom float32 = far, far, -far, -far
			for corner := range 4 {
				x, y := m.apply(box[corner%2*2], box[corner/2*2+1])
				left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
			}
			box[0], box[1], box[2], box[3] = max(left, 0), max(top, 0), min(right, width), min(bottom, height)
		}
	}
	for _, keypoints := range img.keypoints {
		keypoints.Canvas = size
		for point := range slices.Chunk(tensor.View[float32](keypoints.Data), 3) {
			x, y := m.apply(point[0], point[1])
			if point[0], point[1] = x, y; point[2] == 0 || !(x >= 0 && x < width && y >= 0 && y < height) {
				clear(point)
			}
		}
	}
}

// mirror follows torchvision, where a box's sides lie between pixels and a keypoint lies on one.
func (img *Image) mirror(horizontally, vertically bool) {
	size := img.Size()
	for axis, flips := range [2]bool{horizontally, vertically} {
		if !flips {
			continue
		}
		length := float32([2]int{size.X, size.Y}[axis])
		for _, boxes := range img.boxes {
			for box := range slices.Chunk(tensor.View[float32](boxes.Data), 4) {
				box[axis], box[axis+2] = length-box[axis+2], length-box[axis]
			}
		}
		for _, keypoints := range img.keypoints {
			for point := range slices.Chunk(tensor.View[float32](keypoints.Data), 3) {
				if point[2] != 0 {
					point[axis] = max(length-1-point[axis], 0)
				}
			}
			swapSides(keypoints)
		}
	}
}

// swapSides renames keypoints, since the mirror image of a left eye is a right eye.
func swapSides(keypoints *tensor.Array) {
	if len(keypoints.Mirror) == 0 {
		return
	}
	for figure := range slices.Chunk(tensor.View[float32](keypoints.Data), 3*len(keypoints.Mirror)) {
		for point, twin := range keypoints.Mirror {
			if point < twin {
				own, other := (*[3]float32)(figure[3*point:]), (*[3]float32)(figure[3*twin:])
				*own, *other = *other, *own
			}
		}
	}
}

func isEmpty(box []float32) bool {
	hasArea := box[2] > box[0] && box[3] > box[1] // false for NaN too
	return !hasArea
}

// Survivors appends to rows the boxes that still have an area.
func Survivors(rows []int, boxes *tensor.Array) []int {
	corners := tensor.View[float32](boxes.Data)
	for row := range len(corners) / 4 {
		if !isEmpty(corners[4*row:]) {
			rows = append(rows, row)
		}
	}
	return rows
}
