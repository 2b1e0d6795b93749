package tensor

import "fmt"

// Kind is what a field means, which decides the operators that take it.
type Kind string

// The kinds.
const (
	BytesKind  Kind = "bytes"
	ImageKind  Kind = "image"
	MaskKind   Kind = "mask"
	TensorKind Kind = "tensor"
)

// Field is what is known of one sample's field before any data is read.
// An image's shape is [height, width, channels], and a mask's is [height, width].
type Field struct {
	Kind  Kind
	DType DType
	Shape Shape
}

func (f Field) String() string {
	if f.DType == "" {
		return string(f.Kind)
	}
	return fmt.Sprintf("%s %s %v", f.Kind, f.DType, f.Shape)
}

// Planes is the number of 8-bit planes of an image or a mask.
func (f Field) Planes() int { return f.Shape[2:].Elements() * f.DType.Size() }
