package png

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/stoker-ml/stoker/internal/fault"
)

// Header describes a file's pixels.
type Header struct {
	Width, Height int
	Samples       int    // per pixel: 1 for gray or an index, 2 for gray and alpha, 3 for RGB, 4 for RGBA
	Depth         int    // bits per sample
	Indexed       bool   // the samples index Palette
	Palette       []byte // R, G, B, R, G, B...
	interlaced    bool
}

const indexedColor = 3

// colorTypes is table 11.1 of the standard.
var colorTypes = [...]struct {
	samples int
	depths  []int
}{
	0:            {1, []int{1, 2, 4, 8, 16}},
	2:            {3, []int{8, 16}},
	indexedColor: {1, []int{1, 2, 4, 8}},
	4:            {2, []int{8, 16}},
	6:            {4, []int{8, 16}},
}

// parse reads the IHDR chunk (section 11.2.1).
func (h *Header) parse(body []byte) error {
	if len(body) != 13 {
		return fault.Corrupt.Errorf("the PNG header has %d bytes, not 13", len(body))
	}
	width, height := binary.BigEndian.Uint32(body), binary.BigEndian.Uint32(body[4:])
	depth, colorType := int(body[8]), int(body[9])
	compression, filtering, interlacing := body[10], body[11], body[12]
	switch {
	case min(width, height) == 0 || max(width, height) > math.MaxInt32:
		return fault.Corrupt.Errorf("the PNG header gives the size %dx%d", width, height)
	case colorType >= len(colorTypes) || !slices.Contains(colorTypes[colorType].depths, depth):
		return fault.Corrupt.Errorf("PNG has no colour type %d with %d bits", colorType, depth)
	case compression != 0 || filtering != 0 || interlacing > 1:
		return fault.Unsupported.Errorf("the PNG file uses an unknown compression, filter or interlace method")
	}
	*h = Header{
		Width: int(width), Height: int(height), Samples: colorTypes[colorType].samples, Depth: depth,
		Indexed: colorType == indexedColor, interlaced: interlacing == 1,
	}
	return nil
}

// pixelSize is the bytes of a decoded pixel, and also how far back a filter looks.
func (h *Header) pixelSize() int { return h.rowSize(1) }

// rowSize is the bytes that a run of pixels takes in the file.
func (h *Header) rowSize(pixels int) int { return (pixels*h.Samples*h.Depth + 7) / 8 }
