package primitive

import "image"

// Recipe says how to make an image from a decoded one. Operators add to it, seeing sizes but never pixels.
type Recipe struct {
	// Passes is never empty, and its first always resamples.
	Passes []Pass

	mask, fuse, converted bool
	maskFill              uint8
}

// ignoredLabel is the label that losses conventionally ignore.
const ignoredLabel = 255

// Begin starts r afresh from a decoded image or mask. With fuse, passes are merged where no byte changes.
func (r *Recipe) Begin(size image.Point, mask, fuse bool) {
	passes := append(r.Passes[:0], Pass{Resample: Identity(size.X, size.Y)})
	*r = Recipe{Passes: passes, mask: mask, fuse: fuse, maskFill: ignoredLabel}
}

// SetMaskFill sets the label that a mask is padded with from now on.
func (r *Recipe) SetMaskFill(level uint8) { r.maskFill = level }

// Continue makes r a copy of other.
func (r *Recipe) Continue(other *Recipe) {
	passes := append(r.Passes[:0], other.Passes...)
	*r = *other
	r.Passes = passes
}

// Size is the image's width and height so far.
func (r *Recipe) Size() image.Point { return r.last().Size() }

func (r *Recipe) last() *Pass { return &r.Passes[len(r.Passes)-1] }

// Crop keeps the part of the image inside box, which must lie within it.
func (r *Recipe) Crop(box image.Rectangle) {
	pass := Identity(box.Dx(), box.Dy())
	pass.X.From, pass.Y.From = box.Min.X, box.Min.Y
	r.resample(&pass)
}

// Pad surrounds the image with a border. Fill has one level, or one for each channel.
func (r *Recipe) Pad(left, top, right, bottom int, border Border, fill []int) {
	pass := r.identity()
	pass.X.Offset, pass.X.Length = -left, left+pass.X.Length+right
	pass.Y.Offset, pass.Y.Length = -top, top+pass.Y.Length+bottom
	pass.Border = border
	r.spread(pass.Fill[:], fill)
	r.resample(&pass)
}

// Resize scales the image to size. A mask takes the nearest label, whatever the filter.
func (r *Recipe) Resize(size image.Point, filter Filter) {
	pass := r.identity()
	pass.X.Scaled, pass.X.Length = size.X, size.X
	pass.Y.Scaled, pass.Y.Length = size.Y, size.Y
	if pass.Filter = filter; r.mask {
		pass.Filter = Nearest
	}
	r.resample(&pass)
}

// Flip mirrors the image left to right, top to bottom, or both.
func (r *Recipe) Flip(horizontally, vertically bool) {
	pass := r.identity()
	pass.X.Mirror, pass.Y.Mirror = horizontally, vertically
	r.resample(&pass)
}

// Warp makes an image of the given size. Inverse is the projective map from it to the present one, row by row,
// with pixel centres at +0.5 as in Pillow. Lanczos means bicubic here, and a mask takes the nearest label.
func (r *Recipe) Warp(inverse [9]float64, size image.Point, filter Filter, fill []int) {
	if shift, ok := wholeShift(inverse, r.Size()); ok {
		pass := r.identity()
		pass.Keep(image.Rectangle{Max: size}.Add(shift))
		pass.Border = Constant
		r.spread(pass.Fill[:], fill)
		r.resample(&pass)
		return
	}
	if r.mask {
		filter = Nearest
	}
	r.Passes = append(r.Passes, Pass{Kind: KindWarp, Extent: size, Warp: newWarp(inverse, size, filter)})
	r.spread(r.last().Warp.Fill[:], fill)
}

// spread gives each plane its fill, which is black if none is named.
func (r *Recipe) spread(planes []uint8, fill []int) {
	for i := range planes {
		if r.mask {
			planes[i] = r.maskFill
		} else if len(fill) > 0 {
			planes[i] = uint8(fill[i%len(fill)])
		}
	}
}

func (r *Recipe) identity() Resample {
	size := r.Size()
	return Identity(size.X, size.Y)
}

func (r *Recipe) resample(next *Resample) {
	whole := r.identity()
	if next.X == whole.X && next.Y == whole.Y {
		return
	}
	if !r.fuse || !r.absorb(next, next.X.Length != whole.X.Length || next.Y.Length != whole.Y.Length) {
		r.Passes = append(r.Passes, Pass{Resample: *next})
	}
}

// absorb merges next into the latest resample. A crop or a flip may overtake other passes to get there.
func (r *Recipe) absorb(next *Resample, crops bool) bool {
	i := len(r.Passes) - 1
	if !next.X.Scales() && !next.Y.Scales() && !next.X.Pads() && !next.Y.Pads() {
		for r.Passes[i].Kind.commutes(crops) {
			i--
		}
	}
	host := &r.Passes[i]
	if host.Kind != KindResample || !host.Resample.Absorb(next) {
		return false
	}
	if next.X.Scales() || next.Y.Scales() {
		host.Step = 0 // scaling is now most of its work
	}
	for i++; i < len(r.Passes); i++ {
		r.Passes[i].Extent = host.Size()
	}
	return true
}

// WorkingSet is about the most bytes, for each plane, that the passes hold between them.
func (r *Recipe) WorkingSet() int {
	largest := 0
	for i := range r.Passes {
		if pass := &r.Passes[i]; i < len(r.Passes)-1 || pass.Kind != KindResample {
			largest = max(largest, pass.Size().X*pass.Size().Y)
		}
	}
	return 2 * largest
}

// Credit names the step that the passes added since the last call belong to.
func (r *Recipe) Credit(step int) {
	for i := range r.Passes {
		if r.Passes[i].Step == 0 {
			r.Passes[i].Step = step
		}
	}
}
