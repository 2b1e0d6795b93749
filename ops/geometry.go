package ops

import (
	"image"
	"slices"

	"github.com/stoker-ml/stoker/internal/tensor"
)

// pictures are the kinds that geometric steps take.
var pictures = []Kind{tensor.ImageKind, tensor.MaskKind}

// Size is a parameter that is one side of a square, or [height, width].
type Size []int

func (s Size) point() image.Point { return image.Pt(s[len(s)-1], s[0]) }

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
