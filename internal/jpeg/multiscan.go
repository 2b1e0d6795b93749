package jpeg

import (
	"image"
	"math"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/sizing"
)

// maxScans bounds the work of a file, since a scan of a few bytes can touch every block. Encoders write about ten.
const maxScans = 256

// stripBlocks is about how many blocks are in the making at a time: few enough to stay in cache,
// and enough to pay for bringing each scan's table back into it.
const stripBlocks = 1024

// multiscan decodes a file whose coefficients arrive in several scans: a progressive one (annex G),
// or a sequential one with a scan for each component. Nothing can be sought, so each scan is read from
// its start to the window's last row. The scans take turns on a strip of MCU rows, so the image is never held whole.
type multiscan struct {
	frame  frame
	stream *stream
	scans  []scanReader
	ended  bool // whether the file has its end marker

	planes  [maxComponents]coefficients
	blocks  []block
	nonzero []uint64
	lookups *[maxComponents]struct{ dc, ac lookup }
	bands   []bandTable // for each scan
}

// coefficients is what is known so far of a component's part of the strip.
type coefficients struct {
	kept    image.Rectangle // the blocks that the window needs
	blocks  []block         // of the kept columns
	nonzero []uint64        // for every block, which coefficients are not zero
	columns int             // of nonzero
	top     int             // the strip's first row of blocks
}

// row returns the kept blocks of a row, if any.
func (c *coefficients) row(y int) []block {
	if y < c.kept.Min.Y || y >= c.kept.Max.Y {
		return nil
	}
	return c.blocks[(y-c.top)*c.kept.Dx():][:c.kept.Dx()]
}

// strip returns the number of MCU rows in a strip, and of blocks in an MCU.
func (f *frame) strip() (rows, mcuBlocks int) {
	for i := range f.count {
		mcuBlocks += f.components[i].h * f.components[i].v
	}
	return sizing.CeilDiv(stripBlocks, f.columns*mcuBlocks), mcuBlocks
}

func (m *multiscan) decode(p parser, s *stream, c *canvas, v *view, dst pixel.Image) error {
	if err := m.gather(&p, s); err != nil {
		return err
	}
	c.reset(v, dst)
	return m.readStrips(v.mcus, func(row int) {
		for i := range v.count {
			plane, ring := &v.planes[i], &c.rings[i]
			for y := row * plane.v; y < (row+1)*plane.v; y++ {
				blocks := m.planes[i].row(y)
				run := blockRun{
					blocks: blocks, quant: &m.frame.components[i].quant, mcus: len(blocks), mcuStep: 1,
					dst: ring.at(ring.left, y*plane.blockSize), stride: ring.stride, h: 1, v: 1, size: plane.blockSize,
				}
				run.transform()
			}
		}
		c.flush(row + 1)
	})
}

// check returns the error that decode would.
func (m *multiscan) check(p parser, s *stream) error {
	if err := m.gather(&p, s); err != nil || m.ended {
		return err
	}
	return m.readStrips(image.Rectangle{}, nil)
}

// gather reads every scan header, and unstuffs every scan.
func (m *multiscan) gather(p *parser, s *stream) error {
	m.stream, m.scans = s, m.scans[:0]
	s.reset(len(p.data) - p.next)
	var exact [maxComponents]uint64 // the coefficients whose last bit has been sent
	for marker := byte(markerScan); marker == markerScan; {
		if len(m.scans) == maxScans {
			return fault.OverLimit.Errorf("the JPEG has more than %d scans", maxScans)
		}
		first := len(s.intervals)
		read, _ := s.appendScan(p.data[p.next:], p.scan.interval > 0)
		p.next += read
		columns, rows, leastBits := p.scan.size(&p.frame)
		if p.scan.first > 0 {
			leastBits = 0
		}
		if !s.holds(first, columns*rows, p.scan.interval, leastBits) {
			return errCutShort()
		}
		m.scans = append(m.scans, scanReader{scan: p.scan, nextInterval: first, end: s.end()})
		for _, member := range p.scan.members[:p.scan.count] {
			if p.scan.shift == 0 {
				exact[member.component] |= p.scan.band()
			}
		}

		var err error
		if marker, err = p.nextScan(); err != nil {
			return err
		}
		m.ended = marker == markerEnd
	}
	m.frame = p.frame
	for _, coefficients := range exact[:m.frame.count] {
		if !m.ended && coefficients != math.MaxUint64 {
			return errCutShort()
		}
	}
	return nil
}

// band returns a bit for each coefficient of the scan.
func (s *scan) band() uint64 { return math.MaxUint64 >> (63 - s.last) &^ (1<<s.first - 1) }

// readStrips calls paint for each row of mcus once its coefficients are complete. Paint leaves them zero.
func (m *multiscan) readStrips(mcus image.Rectangle, paint func(row int)) error {
	m.prepare(mcus)
	rows := mcus.Max.Y
	if !m.ended {
		rows = m.frame.rows // to see whether the last scan is whole
	}
	height, _ := m.frame.strip()
	for top := 0; top < rows; top += height {
		bottom := min(top+height, rows)
		clear(m.nonzero)
		for i := range m.frame.count {
			m.planes[i].top = top * m.frame.components[i].v
		}
		for i := range m.scans {
			m.readRows(&m.scans[i], top, bottom)
		}
		for row := max(top, mcus.Min.Y); row < min(bottom, mcus.Max.Y); row++ {
			paint(row)
		}
	}
	if !m.ended && m.scans[len(m.scans)-1].overran() {
		return errCutShort()
	}
	return nil
}

func (m *multiscan) prepare(mcus image.Rectangle) {
	f := &m.frame
	height, mcuBlocks := f.strip()
	height = min(height, f.rows)
	m.blocks, m.nonzero = resized(m.blocks, mcus.Dx()*height*mcuBlocks), resized(m.nonzero, f.columns*height*mcuBlocks)
	clear(m.blocks)
	before := 0 // blocks of an MCU that belong to earlier components
	for i := range f.count {
		c := &f.components[i]
		m.planes[i] = coefficients{
			kept:   image.Rect(mcus.Min.X*c.h, mcus.Min.Y*c.v, mcus.Max.X*c.h, mcus.Max.Y*c.v),
			blocks: m.blocks[mcus.Dx()*height*before:], nonzero: m.nonzero[f.columns*height*before:], columns: f.columns * c.h,
		}
		before += c.h * c.v
	}

	if m.lookups == nil {
		m.lookups = new([maxComponents]struct{ dc, ac lookup })
	}
	m.bands = resized(m.bands, len(m.scans))
	for i := range m.scans {
		if r := &m.scans[i]; r.first > 0 {
			r.table = &m.bands[i]
			r.table.build(r.members[0].ac, r.refines)
		}
	}
}
