package tensor

import "fmt"

// Kind is what a field means, which decides the operators that take it.
type Kind string

// The kinds.
const (
	BytesKind     Kind = "bytes"
	TextKind      Kind = "text"
	ImageKind     Kind = "image"     // [height, width, channels]
	MaskKind      Kind = "mask"      // uint8 [height, width], or [boxes, height, width]
	BoxesKind     Kind = "boxes"     // float32 [boxes, 4]: x1, y1, x2, y2 in pixels
	KeypointsKind Kind = "keypoints" // float32 [..., points, 3]: x, y, and 0 for a point that is not in view
	AudioKind     Kind = "audio"     // float32 [time], or [channels, time]
	TensorKind    Kind = "tensor"
)

// Field is what is known of one sample's field before any data is read.
type Field struct {
	Kind  Kind
	DType DType
	Shape Shape
	// Per names a field of boxes, if this one has a row for each box. Rows leave with their boxes.
	Per string
	// Of names the image that a mask, boxes or keypoints belong to. It may be empty if there is only one.
	Of string
	// Rate is the sample rate of audio, or of the audio that a spectrogram shows. It is 0 while it depends on the file.
	Rate int
}

func (f Field) String() string {
	if f.DType == "" {
		return string(f.Kind)
	}
	return fmt.Sprintf("%s %s %v", f.Kind, f.DType, f.Shape)
}

// Planes is the number of 8-bit planes of an image or a mask.
func (f Field) Planes() int { return f.Shape[2:].Elements() * f.DType.Size() }

// Annotates reports whether the field belongs to an image, and follows its geometry.
func (f Field) Annotates() bool {
	return f.Kind == MaskKind || f.Kind == BoxesKind || f.Kind == KeypointsKind || f.Per != ""
}
