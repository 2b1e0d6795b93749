package ops

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// pictures are the kinds that geometric steps take.
var pictures = []Kind{tensor.ImageKind, tensor.MaskKind}

// extent is a parameter that is one side of a square, or [height, width].
type extent []int

func (s extent) point() image.Point { return image.Pt(s[len(s)-1], s[0]) }

func withSize(in Field, size image.Point) Field {
	in.Shape = slices.Clone(in.Shape)
	in.Shape[0], in.Shape[1] = size.Y, size.X
	return in
}

// resized is withSize for a step that mixes neighbouring pixels, which kernels do in 8 bits only.
func resized(in Field, size image.Point) (Field, error) {
	if in.DType != tensor.Uint8 {
		return in, &Mistake{Message: "a 16-bit image cannot be resized", Suggestion: "decode it with dtype: uint8, or only crop and flip it"}
	}
	return withSize(in, size), nil
}

var anySize = image.Pt(tensor.Varies, tensor.Varies)

func sizeOf(in Field) image.Point { return image.Pt(in.Shape[1], in.Shape[0]) }

// filterParams is the parameter of every step that resizes.
type filterParams struct {
	Filter primitive.Filter `param:"interpolation" default:"bilinear" enum:"nearest,bilinear,bicubic,lanczos" doc:"the filter, as in Pillow"`
}

// fillParams is the parameter of every step that can show what lies outside an image.
type fillParams struct {
	Fill []int `param:"fill" default:"0" len:"1,3" min:"0" max:"255" doc:"the level or colour outside the image; a mask has 255 there"`
}

func (f *fillParams) pads(in Field, size image.Point) (Field, error) {
	if len(f.Fill) > 1 && in.Kind == tensor.ImageKind && in.Planes() != len(f.Fill) {
		return in, &Mistake{Param: "fill", Message: "a colour fill needs an 8-bit RGB image", Suggestion: "give one level"}
	}
	return withSize(in, size), nil
}

func (f *fillParams) warps(in Field, size image.Point) (Field, error) {
	if _, err := f.pads(in, size); err != nil {
		return in, err
	}
	return resized(in, size)
}

// checkRange checks each pair of bounds in a list.
func checkRange(name string, bounds []float64) error {
	for pair := range slices.Chunk(bounds, 2) {
		if low, high := pair[0], pair[len(pair)-1]; low > high {
			return &Mistake{Param: name, Message: name + " runs backwards", Suggestion: fmt.Sprintf("write [%v, %v]", high, low)}
		}
	}
	return nil
}

func placeAnywhere(crop, size image.Point, random *Random) image.Rectangle {
	top := random.IntN(size.Y - crop.Y + 1)
	left := random.IntN(size.X - crop.X + 1)
	return image.Rectangle{Max: crop}.Add(image.Pt(left, top))
}

// round takes halves to the even side, as Python does.
func round(x float64) int { return int(math.RoundToEven(x)) }
