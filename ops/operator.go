// Package ops holds the operator contract, and the built-in sources and operators, one to a file.
//
// An operator is a struct whose tagged fields are its parameters. It touches no pixels: for each
// sample it draws its random values and describes its work, which kernels then do on either device.
package ops

import (
	"image"
	"slices"

	"github.com/stoker-ml/stoker/internal/codec"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/random"
	"github.com/stoker-ml/stoker/internal/tensor"
)

type (
	// Field is the kind, element type and shape of one sample's field.
	Field = tensor.Field
	// Kind is what a field means.
	Kind = tensor.Kind
	// Image is an image as described so far.
	Image = primitive.Recipe
	// Random is one step's stream of random numbers for one sample.
	Random = random.Stream
	// Mistake is an error that points at one parameter in the pipeline file.
	Mistake = params.Mistake
)

// Operator is a step of a graph. Each is also a Decoder, a Transform or a Converter, or is the Cache.
type Operator interface {
	// Infer gives the field that the step writes, from the one that it reads.
	Infer(in Field) (Field, error)
}

// Decoder turns bytes into an image.
type Decoder interface {
	// Open reads the file's header and returns the image's size.
	Open(decoder *codec.Decoder, data []byte) (image.Point, error)
}

// Transform turns an image into another.
type Transform interface {
	Describe(img *Image, random *Random) error
}

// Converter turns an image into a tensor as it is written to the batch.
type Converter interface {
	Store(in Field) *primitive.Store
}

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
