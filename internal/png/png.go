// Package png decodes a window of a PNG file, and inflates nothing below it.
// Section numbers are those of the W3C's PNG specification, third edition.
//
// Whether a file is bad never depends on the window. Open finds whatever a checksum or a missing byte shows.
// A file can pass that and still hold a broken stream, if it was written so. Decode refuses it if the first row
// is affected, since every window reaches that row. Otherwise the samples are zero from the broken row on.
// A file with no end chunk may have lost data at a chunk's boundary, so it is inflated to the end, and must be whole.
package png

import (
	"image"
	"io"
	"slices"

	"github.com/stoker-ml/stoker/internal/fault"
)

const (
	// slack follows each row, for whole vectors of the widest pixels.
	slack = 32 * 8

	// maxExpansion is the most that deflate can do: 258 bytes from two bits.
	maxExpansion = 1032
)

// Decoder holds an open file and reusable memory. The zero value is ready.
type Decoder struct {
	header     Header
	chunks     []byte
	compressed int  // bytes of pixel data
	terminated bool // the file has its end chunk

	stream inflater
	broken bool // the stream has failed, so the remaining rows are zero

	// Scratch memory.
	filtered, current, previous []byte
	unpacked, woven             []byte
	exif, xmp, text             []byte
}

// WorkingSet estimates the bytes that Decode needs.
func (d *Decoder) WorkingSet(window image.Rectangle) int {
	h := &d.header
	size := inflaterSize + 3*h.rowSize(h.Width) + window.Dx()
	if h.interlaced {
		size += window.Dx() * window.Dy() * h.pixelSize()
	}
	return size
}

// Decode calls emit with each row of the window, numbered from its top. A row holds interleaved samples:
// two bytes each, the high one first, at a depth of 16, and one byte each, unscaled, at any other.
func (d *Decoder) Decode(window image.Rectangle, emit func(y int, row []byte)) error {
	h := &d.header
	if h.Height*h.rowSize(h.Width)/maxExpansion > d.compressed {
		return fault.Corrupt.Errorf("the PNG file has too little data for %dx%d pixels", h.Width, h.Height)
	}
	d.stream.reset(dataReader{chunks: d.chunks})
	d.broken = false
	if !h.interlaced {
		return d.decodePass(image.Pt(h.Width, h.Height), window, true, true, emit)
	}
	return d.decodeInterlaced(window, emit)
}

// decodePass reads one reduced image (section 8), which is the whole image if that is not interlaced.
func (d *Decoder) decodePass(size image.Point, window image.Rectangle, first, last bool, emit func(int, []byte)) error {
	h := &d.header
	// No filter looks to the right, so the rest of each row stays filtered.
	needed := h.rowSize(window.Max.X)
	d.filtered = resize(d.filtered, 1+h.rowSize(size.X))
	d.current, d.previous = resize(d.current, needed), resize(d.previous, needed)
	clear(d.current)

	rows := size.Y
	if last && d.terminated {
		rows = window.Max.Y
	}
	for y := range rows {
		if !d.broken {
			_, err := io.ReadFull(&d.stream, d.filtered)
			d.broken = err != nil || d.filtered[0] >= filterCount
		}
		if d.broken && (first && y == 0 || !d.terminated) {
			return fault.Corrupt.Errorf("the PNG pixel data is damaged or cut short")
		}
		if y >= window.Max.Y {
			continue
		}
		d.current, d.previous = d.previous, d.current
		if d.broken {
			clear(d.current)
		} else {
			filters[d.filtered[0]](d.current, d.filtered[1:], d.previous, h.pixelSize())
		}
		if y >= window.Min.Y {
			emit(y-window.Min.Y, d.samples(window.Min.X, window.Max.X))
		}
	}
	return nil
}

// samples returns some pixels of the current row, with at least a byte for each sample.
func (d *Decoder) samples(from, to int) []byte {
	h := &d.header
	if h.Depth >= 8 {
		return d.current[h.rowSize(from):]
	}
	d.unpacked = resize(d.unpacked, to-from)
	for x := range d.unpacked {
		bit := (from + x) * h.Depth
		d.unpacked[x] = d.current[bit>>3] << (bit & 7) >> (8 - h.Depth)
	}
	return d.unpacked
}

// resize returns size bytes of undefined content, with slack in their capacity.
func resize(buffer []byte, size int) []byte { return slices.Grow(buffer[:0], size+slack)[:size] }
