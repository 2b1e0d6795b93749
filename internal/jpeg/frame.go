package jpeg

import (
	"encoding/binary"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/sizing"
)

const (
	maxComponents = 4
	maxMCUBlocks  = 10 // B.2.3
)

// frame is the geometry of an image (A.1, B.2.2).
type frame struct {
	width, height int
	progressive   bool
	model         colorModel
	count         int
	components    [maxComponents]component
	h, v          int // the largest sampling factors
	columns, rows int // of MCUs
}

type component struct {
	id, quantSlot byte
	h, v          int
	quant         block // the table in force at the component's first scan
	scanned       bool
}

func (f *frame) parse(segment []byte, progressive bool) error {
	if f.count != 0 {
		return fault.Corrupt.Errorf("the JPEG has two frame headers")
	}
	if len(segment) < 6 || len(segment) != 6+3*int(segment[5]) {
		return fault.Corrupt.Errorf("the JPEG frame header has the wrong length")
	}
	f.progressive = progressive
	f.height = int(binary.BigEndian.Uint16(segment[1:]))
	f.width = int(binary.BigEndian.Uint16(segment[3:]))
	count := int(segment[5])
	switch {
	case segment[0] != 8:
		return fault.Unsupported.Errorf("%d-bit JPEG is not supported", segment[0])
	case f.width == 0 || count == 0:
		return fault.Corrupt.Errorf("the JPEG has no pixels")
	case f.height == 0:
		return fault.Unsupported.Errorf("JPEG that states its height after its pixels (DNL) is not supported")
	case count == 2 || count > maxComponents:
		return fault.Unsupported.Errorf("JPEG with %d components is not supported", count)
	}

	f.count = count
	for i := range count {
		field := segment[6+3*i:]
		c := &f.components[i]
		c.id, c.h, c.v, c.quantSlot = field[0], int(field[1]>>4), int(field[1]&15), field[2]
		if c.h < 1 || c.h > 4 || c.v < 1 || c.v > 4 || c.quantSlot >= tableSlots {
			return fault.Corrupt.Errorf("the JPEG frame header describes an impossible component")
		}
		if count == 1 {
			c.h, c.v = 1, 1 // a lone component is never interleaved (A.2.2)
		}
		f.h, f.v = max(f.h, c.h), max(f.v, c.v)
	}
	for i := range count {
		if c := &f.components[i]; f.h%c.h != 0 || f.v%c.v != 0 {
			return fault.Unsupported.Errorf("JPEG with fractional sampling is not supported")
		}
	}
	f.columns, f.rows = sizing.CeilDiv(f.width, 8*f.h), sizing.CeilDiv(f.height, 8*f.v)
	return nil
}

// blocks returns the size of a component in a scan of its own, which leaves out the blocks that only fill up an MCU (A.2.2).
func (f *frame) blocks(c *component) (columns, rows int) {
	return sizing.CeilDiv(f.width*c.h, 8*f.h), sizing.CeilDiv(f.height*c.v, 8*f.v)
}

// scan is a scan header (B.2.3) with the tables in force when it began.
type scan struct {
	count       int
	members     [maxComponents]member
	first, last int // the band of coefficients, in zigzag order
	refines     bool
	shift       int // the point transform Al
	interval    int // MCUs between restart markers, or 0
}

// member is a component's part in a scan.
type member struct {
	component int
	dc, ac    huffmanSpec
}

// size returns the scan's extent in MCUs, and the number of blocks in each.
func (s *scan) size(f *frame) (columns, rows, blocks int) {
	if s.count == 1 {
		columns, rows = f.blocks(&f.components[s.members[0].component])
		return columns, rows, 1
	}
	for _, m := range s.members[:s.count] {
		blocks += f.components[m.component].h * f.components[m.component].v
	}
	return f.columns, f.rows, blocks
}
