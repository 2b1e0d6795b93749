package primitive

import (
	"image"

	"github.com/stoker-ml/stoker/internal/pixel"
)

// Recipe says how to make an image from a decoded one. Operators add to it, seeing sizes but never pixels.
type Recipe struct {
	// Passes is never empty.
	Passes []Resample

	mask, fuse bool
}

// maskFill is the label that losses conventionally ignore.
const maskFill = 255

// Begin starts r afresh from a decoded image or mask. With fuse, passes are merged where no byte changes.
func (r *Recipe) Begin(size image.Point, mask, fuse bool) {
	*r = Recipe{Passes: append(r.Passes[:0], Identity(size.X, size.Y)), mask: mask, fuse: fuse}
}

// Continue makes r a copy of other.
func (r *Recipe) Continue(other *Recipe) {
	passes := append(r.Passes[:0], other.Passes...)
	*r = *other
	r.Passes = passes
}

// Size is the image's width and height so far.
func (r *Recipe) Size() image.Point {
	last := &r.Passes[len(r.Passes)-1]
	return image.Pt(last.X.Length, last.Y.Length)
}

// Crop keeps the part of the image inside box, which must lie within it.
func (r *Recipe) Crop(box image.Rectangle) {
	pass := Identity(box.Dx(), box.Dy())
	pass.X.From, pass.Y.From = box.Min.X, box.Min.Y
	r.add(&pass)
}

// Pad surrounds the image with a border. Fill has one level, or one for each channel.
func (r *Recipe) Pad(left, top, right, bottom int, border Border, fill []int) {
	pass := r.identity()
	pass.X.Offset, pass.X.Length = -left, left+pass.X.Length+right
	pass.Y.Offset, pass.Y.Length = -top, top+pass.Y.Length+bottom
	pass.Border = border
	for plane := range pixel.MaxChannels {
		if pass.Fill[plane] = uint8(fill[plane%len(fill)]); r.mask {
			pass.Fill[plane] = maskFill
		}
	}
	r.add(&pass)
}

// Resize scales the image to size. A mask takes the nearest label, whatever the filter.
func (r *Recipe) Resize(size image.Point, filter Filter) {
	pass := r.identity()
	pass.X.Scaled, pass.X.Length = size.X, size.X
	pass.Y.Scaled, pass.Y.Length = size.Y, size.Y
	if pass.Filter = filter; r.mask {
		pass.Filter = Nearest
	}
	r.add(&pass)
}

// Flip mirrors the image left to right, top to bottom, or both.
func (r *Recipe) Flip(horizontally, vertically bool) {
	pass := r.identity()
	pass.X.Mirror, pass.Y.Mirror = horizontally, vertically
	r.add(&pass)
}

func (r *Recipe) identity() Resample {
	size := r.Size()
	return Identity(size.X, size.Y)
}

func (r *Recipe) add(pass *Resample) {
	if !r.fuse || !r.Passes[len(r.Passes)-1].Absorb(pass) {
		r.Passes = append(r.Passes, *pass)
	}
}

// WorkingSet is the most pixels of one plane that lie between the passes.
func (r *Recipe) WorkingSet() int {
	largest := 0
	for i := range len(r.Passes) - 1 {
		largest = max(largest, r.Passes[i].X.Length*r.Passes[i].Y.Length)
	}
	return 2 * largest
}
