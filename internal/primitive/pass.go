package primitive

import "image"

// Kind is the sort of work that a Pass does.
type Kind uint8

// The kinds, each with the fields of Pass that it reads. Only the first two change an image's size.
const (
	KindResample     Kind = iota // Resample
	KindWarp                     // Warp
	KindLookup                   // Table, which has a row for each plane
	KindSaturation               // Factor: Blend from each pixel's Luma. One plane stays as it is.
	KindHue                      // Turn, between Pillow's conversions to HSV and back. One plane stays as it is.
	KindContrast                 // Factor: a lookup in ContrastTable
	KindEqualize                 // a lookup in each plane's EqualizeTable
	KindAutocontrast             // a lookup in each plane's AutocontrastTable
	KindSharpness                // Factor: Blend from the smoothed image
	KindBlur                     // Blur
	KindNoise                    // Noise
	KindErase                    // Erase, on levels
	KindEraseStored              // Erase, on the stored tensor. No other kind follows it.
)

// Pass is one sweep over an image. It is a plain value.
type Pass struct {
	Kind Kind
	// Extent is the size of the result, for every kind but KindResample.
	Extent image.Point
	// Step is whose time the pass counts as, or 0. It changes no pixel.
	Step  int
	Place Place

	Resample Resample
	Warp     Warp
	Table    [3][256]uint8
	Factor   float32
	Turn     uint8 // what is added to a hue, of which 255 make a circle
	Blur     Blur
	Noise    Noise
	Erase    Erase
}

// Size is the width and height of the result.
func (p *Pass) Size() image.Point {
	if p.Kind == KindResample {
		return image.Pt(p.Resample.X.Length, p.Resample.Y.Length)
	}
	return p.Extent
}

// SplitStored separates the passes that work on levels from those that work on the stored tensor.
func SplitStored(passes []Pass) (levels, stored []Pass) {
	n := len(passes)
	for n > 0 && passes[n-1].Kind == KindEraseStored {
		n--
	}
	return passes[:n], passes[n:]
}

// commutes reports whether a resample that only crops or flips gives the same bytes before a pass of this kind as after it.
func (k Kind) commutes(crops bool) bool {
	switch k {
	case KindLookup, KindSaturation, KindHue:
		return true
	case KindContrast, KindEqualize, KindAutocontrast, KindSharpness, KindBlur:
		return !crops
	default:
		return false
	}
}
