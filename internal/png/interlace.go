package png

import "image"

// pass is the lattice of pixels that one reduced image holds.
type pass struct{ origin, step image.Point }

// adam7 is from section 8.1.
var adam7 = [...]pass{
	{image.Pt(0, 0), image.Pt(8, 8)},
	{image.Pt(4, 0), image.Pt(8, 8)},
	{image.Pt(0, 4), image.Pt(4, 8)},
	{image.Pt(2, 0), image.Pt(4, 4)},
	{image.Pt(0, 2), image.Pt(2, 4)},
	{image.Pt(1, 0), image.Pt(2, 2)},
	{image.Pt(0, 1), image.Pt(1, 2)},
}

// before counts the pass's columns to the left of a point, and its rows above it.
func (p pass) before(at image.Point) image.Point {
	return image.Pt((at.X-p.origin.X+p.step.X-1)/p.step.X, (at.Y-p.origin.Y+p.step.Y-1)/p.step.Y)
}

// decodeInterlaced weaves the window together from every pass, and then emits it.
func (d *Decoder) decodeInterlaced(window image.Rectangle, emit func(int, []byte)) error {
	pixelSize := d.header.pixelSize()
	stride := window.Dx() * pixelSize
	d.woven = resize(d.woven, window.Dy()*stride)
	for i, p := range adam7 {
		size := p.before(image.Pt(d.header.Width, d.header.Height))
		if size.X == 0 {
			continue // an empty pass has no filter bytes either
		}
		part := image.Rectangle{Min: p.before(window.Min), Max: p.before(window.Max)}
		corner := p.origin.Add(image.Pt(part.Min.X*p.step.X, part.Min.Y*p.step.Y)).Sub(window.Min)
		err := d.decodePass(size, part, i == 0, i == len(adam7)-1, func(y int, row []byte) {
			at := (corner.Y+y*p.step.Y)*stride + corner.X*pixelSize
			for ; len(row) > 0; row, at = row[pixelSize:], at+p.step.X*pixelSize {
				copy(d.woven[at:], row[:pixelSize])
			}
		})
		if err != nil {
			return err
		}
	}
	for y := range window.Dy() {
		emit(y, d.woven[y*stride:][:stride])
	}
	return nil
}
