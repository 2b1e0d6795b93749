package codec

import (
	"encoding/binary"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/pixel"
)

// layout describes rows of interleaved samples.
type layout struct {
	samples int      // per pixel: gray or an index, gray and alpha, RGB, or RGBA
	wide    bool     // a sample is two bytes, the high one first
	palette *palette // set if samples are indices
}

func (l layout) colors() colors {
	switch {
	case l.palette != nil:
		return paletteColor
	case l.samples < 3:
		return grayLevels
	}
	return trueColor
}

func (l layout) sampleSize() int {
	if l.wide {
		return 2
	}
	return 1
}

func (l layout) pixelSize() int { return l.samples * l.sampleSize() }

// split writes one row to each plane of dst. The mode Gray needs gray levels.
func (l layout) split(dst pixel.Image, y int, row []byte, mode Mode) {
	for plane := range dst.Channels {
		color, low := plane, mode == Indices
		if mode == RGB16 {
			color, low = plane/2, plane%2 == 0
		}
		if l.palette != nil && mode != Indices {
			lookUp(dst.Row(plane, y), row, &l.palette[color])
			continue
		}
		offset := 0
		if l.samples >= 3 {
			offset = color * l.sampleSize()
		}
		if low && l.wide {
			offset++
		}
		kernels.gather(dst.Row(plane, y), row[offset:], l.pixelSize())
	}
}

// highest returns the greatest level in a row of 16-bit gray.
func (l layout) highest(row []byte) (level int) {
	for ; len(row) > 0; row = row[l.pixelSize():] {
		level = max(level, int(binary.BigEndian.Uint16(row)))
	}
	return level
}

// checkIndex takes the highest value of the whole image, so that the verdict does not depend on the window.
func checkIndex(highest int) error {
	if highest > 255 {
		return fault.Unsupported.Errorf("a mask holds values up to 255, and this 16-bit image has the value %d", highest)
	}
	return nil
}

// palette is a table for each colour. Indices that the file leaves out are black.
type palette [3][256]byte

// setRGB loads up to 256 entries of three bytes.
func (p *palette) setRGB(entries []byte) *palette {
	*p = palette{}
	for i := range len(entries) / 3 {
		p[0][i], p[1][i], p[2][i] = entries[3*i], entries[3*i+1], entries[3*i+2]
	}
	return p
}

// setRamp loads evenly spaced grays from black to white.
func (p *palette) setRamp(levels int) *palette {
	for i := range levels {
		level := byte(i * 255 / (levels - 1))
		p[0][i], p[1][i], p[2][i] = level, level, level
	}
	return p
}

func lookUp(dst, indices []byte, table *[256]byte) {
	for x, index := range indices[:len(dst)] {
		dst[x] = table[index]
	}
}
