// Package jpeg decodes a window of a JPEG image, and gives the pixels that libjpeg-turbo gives by default.
// It reads 8-bit Huffman-coded files, sequential or progressive. Section numbers refer to ITU-T T.81.
package jpeg

import (
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/sizing"
)

// Header is what a file says of itself before its pixels.
type Header struct {
	Width, Height int
	Gray          bool   // the file has one component
	Exif          []byte // the TIFF bytes of the first Exif segment, or nil
	XMP           []byte // the first XMP packet, or nil
}

// Options are the choices of one Decode.
type Options struct {
	// Index is what Decoder.Index gave for these same bytes, or nil.
	// Another file's index can give wrong pixels, but nothing worse.
	Index []byte

	// Reduce is 2, 4 or 8 to decode at that fraction of the size, rounded up. The window is then in
	// the reduced frame. With 0 or 1 the image has its full size.
	Reduce int

	// Spread, if not nil, runs the parts of a large window and returns when all are done.
	// Parts that run at once need different helpers, and none may be the Decoder that is decoding.
	Spread func(parts int, run func(part int, helper *Decoder))
}

// Decoder is one worker's reusable memory. The zero value is ready.
type Decoder struct {
	parser     parser
	stream     stream
	sequential sequential
	multiscan  multiscan
	painter    painter
}

// Open reads a file up to its first scan. The data must not change while the Decoder works on it.
func (d *Decoder) Open(data []byte) (Header, error) {
	d.sequential.index.learned = false
	if err := d.parser.open(data); err != nil {
		d.parser = parser{}
		return Header{}, err
	}
	return d.parser.header, nil
}

// WorkingSet estimates the bytes that Decode needs for a window at full size, besides the file and the output.
func (d *Decoder) WorkingSet(window image.Rectangle) int {
	const tables = 512 << 10
	f := &d.parser.frame
	v := newView(f, window, 1)
	size := tables + len(d.parser.data) + v.canvasSize()
	if !d.parser.singleScan() {
		rows, mcuBlocks := f.strip()
		size += rows * mcuBlocks * (128*v.mcus.Dx() + 8*f.columns)
	}
	return size
}

// Decode writes a window of the open image to dst, which has the window's size and the planes R, G and B.
// It may write up to each row's stride.
func (d *Decoder) Decode(dst pixel.Image, window image.Rectangle, options Options) error {
	reduce := max(options.Reduce, 1)
	if !slices.Contains([]int{1, 2, 4, 8}, reduce) {
		return fmt.Errorf("jpeg: cannot reduce by %d, only by 2, 4 or 8", reduce)
	}
	f := &d.parser.frame
	bounds := image.Rect(0, 0, sizing.CeilDiv(f.width, reduce), sizing.CeilDiv(f.height, reduce))
	if window.Empty() || !window.In(bounds) {
		return fmt.Errorf("jpeg: the window %v is not a part of the image %v", window, bounds)
	}
	if dst.Width != window.Dx() || dst.Height != window.Dy() || dst.Channels != 3 || dst.Stride < sizing.RoundUp(dst.Width, vectorBytes) {
		return fmt.Errorf("jpeg: the output is not laid out for the window %v", window)
	}

	v := newView(f, window, reduce)
	if !d.parser.singleScan() {
		return d.multiscan.decode(d.parser, &d.stream, &d.painter.canvas, &v, dst)
	}
	if err := d.sequential.locate(&d.parser, &d.stream, v.mcus, options.Index); err != nil {
		return err
	}
	if parts := window.Dx() * window.Dy() * reduce * reduce / pixelsPerPart; parts > 1 && options.Spread != nil {
		d.spread(dst, window, reduce, parts, options.Spread)
	} else {
		d.painter.paint(&d.sequential, &v, dst)
	}
	return nil
}

// pixelsPerPart is large enough to hide the MCU rows that neighbouring parts both decode.
const pixelsPerPart = 1 << 20

// spread paints horizontal bands of the window on helpers, which only read d.
func (d *Decoder) spread(dst pixel.Image, window image.Rectangle, reduce, parts int, spread func(int, func(int, *Decoder))) {
	parts = min(parts, window.Dy())
	spread(parts, func(part int, helper *Decoder) {
		band := image.Rect(0, window.Dy()*part/parts, window.Dx(), window.Dy()*(part+1)/parts)
		v := newView(&d.parser.frame, band.Add(window.Min), reduce)
		helper.painter.paint(&d.sequential, &v, dst.Crop(band))
	})
}

// Survey builds the open file's complete index, for Index. It fails for exactly the files for which Decode fails.
func (d *Decoder) Survey() error {
	f := &d.parser.frame
	if f.count == 0 {
		return errors.New("jpeg: no file is open")
	}
	if !d.parser.singleScan() {
		return d.multiscan.check(d.parser, &d.stream)
	}
	return d.sequential.locate(&d.parser, &d.stream, image.Rect(f.columns-1, f.rows-1, f.columns, f.rows), nil)
}

// Index returns the seek index that the last Decode or Survey built or extended, or nil if it learned nothing new.
// Tiny files, files with several scans and files with a restart marker in every row have none.
// The bytes are valid until the next Open.
func (d *Decoder) Index() []byte {
	if !d.sequential.index.learned {
		return nil
	}
	return d.sequential.index.encode(d.stream.pages)
}

// resized returns a slice of length n and undefined content, in the memory of s if that is large enough.
func resized[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, n+n/8)
	}
	return s[:n]
}
