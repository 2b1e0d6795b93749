// Package ops holds the operator contract, and the built-in sources and operators, one to a file.
//
// An operator is a struct whose tagged fields are its parameters. Most touch no pixels: for each
// sample they draw their random values and describe their work, which kernels then do on either device.
// Register adds an operator of your own.
package ops

import (
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/random"
	"github.com/stoker-ml/stoker/internal/scene"
	"github.com/stoker-ml/stoker/internal/tensor"
)

type (
	// Field is the Kind, DType and Shape of one sample's field. A length of -1 depends on the sample.
	Field = tensor.Field
	// Kind is what a field means: "bytes", "text", "image", "mask", "boxes", "keypoints", "audio" or "tensor".
	Kind = tensor.Kind
	// Image is an image as described so far. Its masks, boxes and keypoints follow its geometry.
	// It has Size and Boxes; the geometric Crop, Pad, Resize, Flip and Warp; and Lookup, Brightness, Contrast,
	// Saturation, Sharpness, Hue, Grayscale, Equalize, Autocontrast, Blur, Noise and Erase.
	// Filters and borders go by their names in a pipeline, such as "bilinear" and "reflect".
	Image = scene.Image
	// Array is one sample's field in memory, with a DType, a Shape and Data.
	Array = tensor.Array
	// Random is one step's stream of random numbers for one sample.
	// It has Float, IntN, Uint64, Uniform, LogUniform, Normal and Beta.
	Random = random.Stream
	// Mistake is an error that points at one parameter in the pipeline file.
	Mistake = params.Mistake
)

// Operator is a step of a graph. One from outside the project is also a Transform or a Function.
// Many workers call an operator at once, so it must not change itself after Infer.
type Operator interface {
	// Infer gives the field that the step writes, from the one that it reads.
	Infer(in Field) (Field, error)
}

// Transform describes how an image turns into another. It runs on either device.
type Transform interface {
	Describe(img *Image, random *Random) error
}

// Function computes a field in plain Go, on the CPU. It calls out.Reset and fills out, and leaves in alone.
// Both are on loan for the call, and in may be read-only.
// An image comes and goes as uint8, height x width x channels.
type Function interface {
	Apply(in, out *Array, random *Random) error
}

// Elements views an array's memory as a slice of its element type.
func Elements[T tensor.Element](array *Array) []T { return tensor.View[T](array.Data) }

// BadSample is the error for a sample that a step cannot process. Any other error ends the run whatever on_error says.
func BadSample(format string, args ...any) error { return fault.Unsupported.Errorf(format, args...) }
