// Package codec turns an image file's bytes into a window of planar pixels.
package codec

import (
	"image"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/pixel"
)

// MaxPixels is the size of the largest image. Open refuses a larger one before allocating anything.
const MaxPixels = 1 << 28

// Mode says which planes to decode.
type Mode uint8

// The modes. All of them drop alpha.
const (
	// RGB is three planes. A 16-bit file gives its high bytes.
	RGB Mode = iota
	// Gray is one plane: the luma of RGB.
	Gray
	// RGB16 is a low and a high plane for each colour in turn. An 8-bit file gives its levels times 257.
	RGB16
	// Indices is one plane, for masks: a palette image's indices, or a gray image's values as stored.
	Indices
)

// Channels is the number of planes.
func (m Mode) Channels() int { return [...]int{RGB: 3, Gray: 1, RGB16: 6, Indices: 1}[m] }

// Options speed up JPEG decoding, and change no pixel.
type Options struct {
	// Index is what Decoder.Index returned for the same bytes.
	Index []byte
	// Spread, if set, calls run for each part, perhaps on other workers with their own decoders, and waits.
	Spread func(parts int, run func(part int, helper *Decoder))
}

// A source is a format's decoder. It works in the frame in which the file is stored.
type source interface {
	open(data []byte) (info, error)
	metadata() (exif, xmp []byte)
	workingSet(window image.Rectangle) int
	decode(dst pixel.Image, window image.Rectangle, mode Mode, options Options) error
}

// info is what a file's header says.
type info struct {
	size   image.Point
	colors colors
}

type colors uint8

const (
	trueColor colors = iota
	paletteColor
	grayLevels
	grayAsRGB // a gray JPEG, which decodes to three equal planes
)

// Decoder is one worker's reusable memory, and the file that it has open. The zero value is ready.
// Its other methods apply to the file of the last Open, which must have succeeded.
type Decoder struct {
	source      source
	info        info
	mode        Mode
	orientation orientation

	jpeg    jpegSource
	png     pngSource
	library librarySource

	stored, rgb pixel.Buffer
}

// Open reads the header of data, whose leading bytes choose the format. If orient is set, the size and all
// windows are in the upright frame. The decoder keeps data until the next call.
func (d *Decoder) Open(data []byte, mode Mode, orient bool) (size image.Point, err error) {
	d.mode, d.orientation = mode, orientation{}
	d.library.close()
	if d.source, err = d.sniff(data); err != nil {
		return size, err
	}
	if d.info, err = d.source.open(data); err != nil {
		return size, err
	}
	switch stored := d.info.size; {
	case stored.X <= 0 || stored.Y <= 0:
		return size, fault.Corrupt.Errorf("the header gives the size %dx%d", stored.X, stored.Y)
	case stored.X > MaxPixels/stored.Y:
		return size, fault.OverLimit.Errorf("%dx%d is more than the limit of %d pixels", stored.X, stored.Y, MaxPixels)
	case mode == Indices && d.info.colors == trueColor:
		return size, fault.Unsupported.Errorf("a mask must be a palette or gray image: a colour image has no indices")
	}
	if orient {
		d.orientation = findOrientation(d.source.metadata())
	}
	return d.size(), nil
}

func (d *Decoder) size() image.Point { return d.orientation.swap(d.info.size) }

// Reduce asks for JPEG's reduced-size decoding by a factor of 1, 2, 4 or 8, and returns the size now in force.
// Other formats keep their size.
func (d *Decoder) Reduce(factor int) (size image.Point) {
	if d.Seekable() {
		d.info.size = d.jpeg.reduce(factor)
	}
	return d.size()
}

// WorkingSet estimates the bytes that Decode needs besides the file and dst.
func (d *Decoder) WorkingSet(window image.Rectangle) int {
	window = d.orientation.storedWindow(window, d.info.size)
	size := d.source.workingSet(window)
	if d.orientation != (orientation{}) {
		size += pixel.Size(window.Dx(), window.Dy(), d.mode.Channels())
	}
	if d.throughRGB() {
		size += pixel.Size(window.Dx(), window.Dy(), RGB.Channels())
	}
	return size
}

// Decode fills dst, which comes from pixel.Layout and has the window's size. It may be called many times.
func (d *Decoder) Decode(dst pixel.Image, window image.Rectangle, options Options) error {
	if window.Empty() || !window.In(image.Rectangle{Max: d.size()}) {
		return fault.Errorf(fault.Internal, "the window %v is not a part of an image of size %v", window, d.size())
	}
	if d.orientation == (orientation{}) {
		return d.decodeStored(dst, window, options)
	}
	window = d.orientation.storedWindow(window, d.info.size)
	stored := d.stored.Image(window.Dx(), window.Dy(), dst.Channels)
	if err := d.decodeStored(stored, window, options); err != nil {
		return err
	}
	d.orientation.turn(dst, stored)
	return nil
}

// throughRGB reports whether one plane must be made from three. That includes a gray JPEG mask,
// since the luma of a gray pixel is its level.
func (d *Decoder) throughRGB() bool {
	return d.mode == Gray && d.info.colors != grayLevels || d.mode == Indices && d.info.colors == grayAsRGB
}

func (d *Decoder) decodeStored(dst pixel.Image, window image.Rectangle, options Options) error {
	if !d.throughRGB() {
		return d.source.decode(dst, window, d.mode, options)
	}
	rgb := d.rgb.Image(dst.Width, dst.Height, RGB.Channels())
	if err := d.source.decode(rgb, window, RGB, options); err != nil {
		return err
	}
	for y := range dst.Height {
		kernels.luma(dst.Row(0, y), rgb.Row(0, y), rgb.Row(1, y), rgb.Row(2, y))
	}
	return nil
}

// Seekable reports whether the file's format can have a seek index.
func (d *Decoder) Seekable() bool { return d.source == &d.jpeg }

// Index returns the seek index as jpeg.Decoder.Index does, or nil for other formats.
func (d *Decoder) Index() []byte {
	if !d.Seekable() {
		return nil
	}
	return d.jpeg.decoder.Index()
}

// Survey parses the whole file as jpeg.Decoder.Survey does. For other formats it does nothing.
func (d *Decoder) Survey() error {
	if !d.Seekable() {
		return nil
	}
	return d.jpeg.decoder.Survey()
}
