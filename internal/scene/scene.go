// Package scene moves an image and its masks, boxes and keypoints together, so that an operator states its geometry once.
package scene

import (
	"image"

	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// colours is what can be done to an image without moving anything. Recipe documents each method.
type colours interface {
	Lookup(table *[3][256]uint8)
	Brightness(factor float64)
	Contrast(factor float64)
	Saturation(factor float64)
	Sharpness(factor float64)
	Hue(shift float64)
	Grayscale()
	Equalize()
	Autocontrast()
	Blur(kernel image.Point, sigmaX, sigmaY float64)
	Noise(mean, sigma float64, key uint64)
	Erase(box image.Rectangle, value []float64, noiseKey uint64)
}

// Image is an image as described so far, with what follows it.
type Image struct {
	colours
	// recipes is the image's own, and then its masks'.
	recipes          []*primitive.Recipe
	boxes, keypoints []*tensor.Array
}

// Begin makes img describe a recipe, with nothing following it.
func Begin(img *Image, recipe *primitive.Recipe) {
	*img = Image{colours: recipe, recipes: append(img.recipes[:0], recipe), boxes: img.boxes[:0], keypoints: img.keypoints[:0]}
}

// Blank returns an image of a given size, to try an operator on.
func Blank(size image.Point) *Image {
	img, recipe := new(Image), new(primitive.Recipe)
	recipe.Begin(size, false, true)
	Begin(img, recipe)
	return img
}

// Attach makes a mask's recipe, or an array of boxes or keypoints, follow img.
func Attach(img *Image, kind tensor.Kind, recipe *primitive.Recipe, array *tensor.Array) {
	switch kind {
	case tensor.MaskKind:
		img.recipes = append(img.recipes, recipe)
	case tensor.BoxesKind:
		img.boxes = append(img.boxes, array)
	case tensor.KeypointsKind:
		img.keypoints = append(img.keypoints, array)
	}
}

// Size is the image's width and height so far.
func (img *Image) Size() image.Point { return img.recipes[0].Size() }

// Boxes returns x1, y1, x2, y2 of each box that follows the image. Setting a box to zeros removes it.
func (img *Image) Boxes() []float32 {
	if len(img.boxes) == 0 {
		return nil
	}
	return tensor.View[float32](img.boxes[0].Data)
}

// Crop keeps the part of the image inside box, which must lie within it.
func (img *Image) Crop(box image.Rectangle) {
	for _, recipe := range img.recipes {
		recipe.Crop(box)
	}
	img.move(scaleAndShift(1, 1, float64(-box.Min.X), float64(-box.Min.Y)))
}

// Pad surrounds the image with a border. Fill has one level, or one for each channel.
func (img *Image) Pad(left, top, right, bottom int, border primitive.Border, fill []int) {
	for _, recipe := range img.recipes {
		recipe.Pad(left, top, right, bottom, border, fill)
	}
	img.move(scaleAndShift(1, 1, float64(left), float64(top)))
}

// Resize scales the image to size, with antialiasing.
func (img *Image) Resize(size image.Point, filter primitive.Filter) {
	before := img.Size()
	for _, recipe := range img.recipes {
		recipe.Resize(size, filter)
	}
	img.move(scaleAndShift(float64(size.X)/float64(before.X), float64(size.Y)/float64(before.Y), 0, 0))
}

// Flip mirrors the image left to right, top to bottom, or both.
func (img *Image) Flip(horizontally, vertically bool) {
	for _, recipe := range img.recipes {
		recipe.Flip(horizontally, vertically)
	}
	img.mirror(horizontally, vertically)
}

// Warp makes an image of the given size. Inverse is the 3x3 matrix, by rows, that takes a place
// in the result to its place in the image, where the centre of the first pixel is (0.5, 0.5).
func (img *Image) Warp(inverse [9]float64, size image.Point, filter primitive.Filter, fill []int) {
	for _, recipe := range img.recipes {
		recipe.Warp(inverse, size, filter, fill)
	}
	img.move(projection(inverse).inverted())
}
