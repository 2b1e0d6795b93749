package jpeg

import (
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/sizing"
)

const (
	vectorBytes = 32

	// canvasRows is how many MCU rows a canvas holds: one for each lane, one above for interpolation,
	// and some to let quick lanes run ahead of a slow one.
	canvasRows = 8

	// margin is the spare bytes on each side of a row of samples, for repeated edges and whole vectors.
	margin = 64
)

// canvas holds the samples of a few MCU rows in a ring, and turns them into the window's pixels.
type canvas struct {
	view
	dst     pixel.Image
	painted int // the next row of pixels
	memory  []byte
	rings   [maxComponents]ring
}

// ring is the samples of one component.
type ring struct {
	samples  []byte
	stride   int
	rows     int
	left     int    // the image's column of the sample that follows a row's margin
	enlarged []byte // one row at the image's scale
}

func (v *view) ringShape(i int) (stride, rows, enlarged int) {
	p := &v.planes[i]
	stride = sizing.RoundUp(v.mcus.Dx()*p.h*p.blockSize+2*margin, 2*margin) + margin // an odd number of cache lines spreads rows over the cache
	return stride, canvasRows * p.v * p.blockSize, sizing.RoundUp(v.window.Dx()+2*margin, margin)
}

func (v *view) canvasSize() (size int) {
	for i := range v.count {
		stride, rows, enlarged := v.ringShape(i)
		size += stride*rows + enlarged
	}
	return size
}

func (c *canvas) reset(v *view, dst pixel.Image) {
	c.view, c.dst, c.painted = *v, dst, v.window.Min.Y
	c.memory = resized(c.memory, v.canvasSize())
	memory := c.memory
	for i := range v.count {
		p := &v.planes[i]
		stride, rows, enlarged := v.ringShape(i)
		c.rings[i] = ring{
			samples: memory[:stride*rows], stride: stride, rows: rows, left: v.mcus.Min.X * p.h * p.blockSize,
			enlarged: memory[stride*rows:][:enlarged],
		}
		memory = memory[stride*rows+enlarged:]
	}
}

// at returns the memory of a component from the sample at (x, y) on.
func (r *ring) at(x, y int) []byte {
	return r.samples[int(uint32(y)%uint32(r.rows))*r.stride+margin+x-r.left:]
}

// flush writes the pixels that need only the MCU rows above limit.
func (c *canvas) flush(limit int) {
	end := c.window.Max.Y
	if limit < c.mcus.Max.Y {
		end = min(end, limit*c.mcuHeight-1) // the last row may be interpolated with the next
	}
	var rows [maxComponents][]byte
	width := sizing.RoundUp(c.window.Dx(), vectorBytes)
	for ; c.painted < end; c.painted++ {
		for i := range c.count {
			rows[i] = c.row(i, c.painted)[:width]
		}
		pix := c.dst.Pix[(c.painted-c.window.Min.Y)*c.dst.Stride:]
		c.model.convert(pix[:width], pix[c.dst.PlaneStride:][:width], pix[2*c.dst.PlaneStride:][:width], &rows)
	}
	if c.painted == c.window.Max.Y {
		c.dst = pixel.Image{} // do not keep the caller's memory alive
	}
}

// row returns a component's values for the window's pixels in row y.
func (c *canvas) row(i, y int) []byte {
	p, r := &c.planes[i], &c.rings[i]
	left, width := c.window.Min.X, c.window.Dx()
	if p.xScale == 1 && p.yScale == 1 {
		return r.at(left, y)
	}
	near := int(uint32(y) / uint32(p.yScale))
	far := near
	if p.ySmooth {
		far = min(max(near-1+2*(y&1), 0), p.height-1)
	}
	switch {
	case p.xSmooth:
		evenBias, oddBias := 4, 8
		if p.ySmooth {
			evenBias, oddBias = 8, 7
		}
		doubleRow(r.enlarged[:sizing.RoundUp(width+left&1, 2*vectorBytes)], c.bordered(i, near), c.bordered(i, far), evenBias, oddBias)
		return r.enlarged[left&1:]
	case p.ySmooth:
		blendRows(r.enlarged[:width], r.at(left, near), r.at(left, far), 1+y&1)
	default:
		repeatSamples(r.enlarged[:width+left%p.xScale], r.at(left/p.xScale, near), p.xScale)
	}
	return r.enlarged[left%p.xScale:]
}

// bordered returns a row of a half-width component, from the sample before the window's first.
// Samples at the image's edges are their own neighbours.
func (c *canvas) bordered(i, y int) []byte {
	first, width := c.window.Min.X/2-1, c.planes[i].width
	row := c.rings[i].at(first, y)
	if first < 0 {
		row[0] = row[1]
	}
	if c.window.Max.X == 2*width {
		row[width-first] = row[width-first-1]
	}
	return row
}
