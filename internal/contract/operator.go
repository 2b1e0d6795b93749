// Package contract is what the planner, the executor and the engine ask of the built-in sources and operators,
// beyond the part that package ops offers to everyone. An operator takes on a role by having its methods.
package contract

import (
	"image"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/codec"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/random"
	"github.com/stoker-ml/stoker/internal/scene"
	"github.com/stoker-ml/stoker/internal/spectral"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// Decoder turns bytes into an image.
type Decoder interface {
	// Open reads the file's header and returns the image's size.
	Open(decoder *codec.Decoder, data []byte) (image.Point, error)
}

// Converter turns an image into a tensor as it is written to the batch.
type Converter interface {
	Store(in tensor.Field) *primitive.Store
}

// Observer makes a field from an image's description, without its pixels.
type Observer interface {
	Observe(img *scene.Image, out *tensor.Array)
}

// Analyzer describes how a clip becomes a spectrogram, or how that changes. It runs on either device.
type Analyzer interface {
	Analyze(recipe *spectral.Recipe, random *random.Stream) error
}

// SometimesRandom is an operator whose parameters decide whether it draws.
type SometimesRandom interface {
	Draws() bool
}

// BoxSeeker is a Transform whose draw depends on the boxes of its one image.
type BoxSeeker interface {
	SeeksBoxes()
}

// Mixer mixes the images of a batch in pairs, and their labels in the same proportion.
type Mixer interface {
	// Labels names the field of soft labels.
	Labels() string
	// Mix draws once for a batch with that many valid rows, of images of that size.
	// Weight is the share of a row's own label, also when the images do not blend.
	Mix(rows int, size image.Point, random *random.Stream) primitive.Mix
}

// Aligner is a geometric Function that keeps the fields of one step in line, if their shapes allow it.
type Aligner interface {
	// Aligns reports whether arrays of the two shapes are moved alike. An image counts as [height, width].
	Aligns(a, b tensor.Shape) bool
}

// Padder says how outputs of varying size are joined into a batch.
type Padder interface {
	// Padding gives the value that pads a field, and what its varying lengths are rounded up to a multiple of.
	Padding(field tensor.Field) (fill float64, multiple int)
}

// Cacher marks where the executor keeps images for later epochs.
type Cacher interface {
	Caches()
}

// Chooser runs one of several lists of steps.
type Chooser interface {
	// Choices gives the steps of each, and its odds.
	Choices() (steps [][]*yaml.Node, weights []float64)
	Pick(random *random.Stream) int
}

// Repeater runs a list of steps several times, and stacks the results.
type Repeater interface {
	Repeats() (steps []*yaml.Node, count int)
}
