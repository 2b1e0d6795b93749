// Package primitive is the vocabulary between operators and kernels. An operator describes its work in
// these terms, and the Go, AVX2 and CUDA kernels carry it out from the same integers.
package primitive

import (
	"image"

	"github.com/stoker-ml/stoker/internal/pixel"
)

// Filter weighs source pixels when an axis changes length.
type Filter string

// The filters, with Pillow's meaning.
const (
	Nearest  Filter = "nearest"
	Bilinear Filter = "bilinear"
	Bicubic  Filter = "bicubic"
	Lanczos  Filter = "lanczos"
)

// Border says what lies outside an image.
type Border string

// The borders, with the meaning of torchvision's padding modes.
const (
	Constant  Border = "constant"
	Edge      Border = "edge"
	Reflect   Border = "reflect"
	Symmetric Border = "symmetric"
)

// Axis maps one direction of an image: cut a span, scale it, keep a part, and perhaps reverse that.
type Axis struct {
	From, Span     int // the source pixels that are cut out
	Scaled         int // the span's length after scaling
	Offset, Length int // the part that is kept; what lies outside [0, Scaled) is border
	Mirror         bool
}

func wholeAxis(length int) Axis { return Axis{Span: length, Scaled: length, Length: length} }

// Scales reports whether the axis filters. If not, it only moves pixels.
func (a Axis) Scales() bool { return a.Scaled != a.Span }

// Pads reports whether the kept part reaches into the border.
func (a Axis) Pads() bool { return a.Offset < 0 || a.Offset+a.Length > a.Scaled }

// Resample is a crop, a resize, a second crop or padding, and a flip, in one pass.
// As in Pillow, rows are filtered first and rounded to 8 bits, and then columns.
type Resample struct {
	X, Y   Axis
	Filter Filter
	Border Border
	Fill   [pixel.MaxChannels]uint8
}

// Identity leaves an image of the given size as it is.
func Identity(width, height int) Resample {
	return Resample{X: wholeAxis(width), Y: wholeAxis(height)}
}

// Reach is the part of the source that r reads.
func (r *Resample) Reach() image.Rectangle {
	left, right := r.X.reach(r.Filter)
	top, bottom := r.Y.reach(r.Filter)
	return image.Rect(left, top, right, bottom)
}

// Rebase adapts r to a source of which only the part from origin on is present.
// From may turn negative; no tap does, as long as that part covers Reach.
func (r *Resample) Rebase(origin image.Point) {
	r.X.From -= origin.X
	r.Y.From -= origin.Y
}

// Keep narrows r to a part of its output.
func (r *Resample) Keep(part image.Rectangle) {
	r.X, r.Y = r.X.keep(part.Min.X, part.Dx()), r.Y.keep(part.Min.Y, part.Dy())
}

// Absorb makes r do its own work and then next's, if one pass can give the same bytes as two.
func (r *Resample) Absorb(next *Resample) bool {
	scaled, padded := r.X.Scales() || r.Y.Scales(), r.X.Pads() || r.Y.Pads()
	scales, pads := next.X.Scales() || next.Y.Scales(), next.X.Pads() || next.Y.Pads()
	if scales && scaled || (scales || pads) && padded {
		return false
	}
	x, xFits := r.X.then(next.X)
	y, yFits := r.Y.then(next.Y)
	if !xFits || !yFits {
		return false
	}
	r.X, r.Y = x, y
	if scales {
		r.Filter = next.Filter
	}
	if pads {
		r.Border, r.Fill = next.Border, next.Fill
	}
	return true
}

func (a Axis) then(next Axis) (Axis, bool) {
	a = a.keep(next.From, next.Span)
	if next.Scales() || next.Pads() {
		if !a.Scales() {
			a.From, a.Span, a.Scaled, a.Offset = a.From+a.Offset, a.Length, a.Length, 0
		}
		// A border must start where the scaled span ends, and rounded weights are not exactly symmetric.
		if a.Length != a.Scaled || next.Scales() && a.Mirror {
			return a, false
		}
		a.Scaled, a.Length = next.Scaled, next.Scaled
	}
	a = a.keep(next.Offset, next.Length)
	a.Mirror = a.Mirror != next.Mirror
	return a, true
}

// keep narrows the axis to a part of its output.
func (a Axis) keep(offset, length int) Axis {
	if a.Mirror {
		offset = a.Length - offset - length
	}
	a.Offset, a.Length = a.Offset+offset, length
	return a
}
