package jpeg

import (
	"image"
	"math"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/pixel"
)

// maxScans bounds the work of a file, since a scan of a few bytes can touch every block. Encoders write about ten.
const maxScans = 256

// multiscan decodes a file whose coefficients arrive in several scans: a progressive one (annex G),
// or a sequential one with a scan for each component. Nothing can be sought, so each scan is read from
// its start to the window's last row.
type multiscan struct {
	frame  frame
	stream *stream
	scans  []storedScan
	ended  bool // whether the file has its end marker

	planes  [maxComponents]coefficients
	blocks  []block // zero between images, since the transform clears what it reads
	dirty   bool    // whether an image was abandoned before that
	nonzero []uint64
	lookups *[maxComponents + 1]lookup // for each member's DC, and for sequential AC
	band    bandTable
}

// storedScan is a scan and its place in the stream.
type storedScan struct {
	scan
	firstInterval, end int
}

// coefficients is what is known so far of a component.
type coefficients struct {
	kept    image.Rectangle // the blocks that the window needs
	blocks  []block
	nonzero []uint64 // for every block down to the last row read, which coefficients are not zero
	columns int      // of nonzero
}

// row returns the kept blocks of a row, if any.
func (c *coefficients) row(y int) []block {
	if y < c.kept.Min.Y || y >= c.kept.Max.Y {
		return nil
	}
	return c.blocks[(y-c.kept.Min.Y)*c.kept.Dx():][:c.kept.Dx()]
}

func (v *view) multiscanSize() (size int) {
	for _, p := range v.planes[:v.count] {
		size += 128*v.mcus.Dx()*p.h*v.mcus.Dy()*p.v + 8*ceilDiv(p.width, 8)*v.mcus.Max.Y*p.v
	}
	return size
}

func (m *multiscan) decode(p parser, s *stream, c *canvas, v *view, dst pixel.Image) error {
	if err := m.gather(&p, s); err != nil {
		return err
	}
	if err := m.readScans(v.mcus); err != nil {
		return err
	}
	c.reset(v, dst)
	for row := v.mcus.Min.Y; row < v.mcus.Max.Y; row++ {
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
	}
	m.dirty, c.dst = false, pixel.Image{}
	return nil
}

// check returns the error that decode would.
func (m *multiscan) check(p parser, s *stream) error {
	if err := m.gather(&p, s); err != nil || m.ended {
		return err
	}
	return m.readScans(image.Rectangle{})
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
		m.scans = append(m.scans, storedScan{p.scan, first, s.end()})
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

// readScans leaves the coefficients of mcus in the planes.
func (m *multiscan) readScans(mcus image.Rectangle) error {
	rows := mcus.Max.Y
	if !m.ended {
		rows = m.frame.rows // to see whether the last scan is whole
	}
	m.allocate(mcus, rows)
	whole := true
	for i := range m.scans {
		whole = m.readScan(&m.scans[i], rows)
	}
	if !m.ended && !whole {
		return errCutShort()
	}
	return nil
}

func (m *multiscan) allocate(mcus image.Rectangle, rows int) {
	f := &m.frame
	if m.dirty {
		clear(m.blocks)
	}
	perMCU := 0
	for i := range f.count {
		perMCU += f.components[i].h * f.components[i].v
	}
	m.blocks, m.dirty = resized(m.blocks, mcus.Dx()*mcus.Dy()*perMCU), true
	m.nonzero = resized(m.nonzero, f.columns*rows*perMCU)
	clear(m.nonzero)
	if m.lookups == nil {
		m.lookups = new([maxComponents + 1]lookup)
	}

	blocks, nonzero := m.blocks, m.nonzero
	for i := range f.count {
		c, p := &f.components[i], &m.planes[i]
		p.kept, p.columns = image.Rect(mcus.Min.X*c.h, mcus.Min.Y*c.v, mcus.Max.X*c.h, mcus.Max.Y*c.v), f.columns*c.h
		p.blocks, blocks = blocks[:p.kept.Dx()*p.kept.Dy()], blocks[p.kept.Dx()*p.kept.Dy():]
		p.nonzero, nonzero = nonzero[:p.columns*rows*c.v], nonzero[p.columns*rows*c.v:]
	}
}

// scanReader is the state of entropy decoding in one of several scans.
type scanReader struct {
	point
	emptyBands int // blocks left in a run of ends of band (G.1.2.2)
}

// readScan reads the part of a scan that lies in the first MCU rows of the frame.
// It gives up, and returns false, at the end of a row that took more data than the scan has.
func (m *multiscan) readScan(s *storedScan, frameRows int) bool {
	columns, rows, _ := s.size(&m.frame)
	if s.count == 1 {
		frameRows *= m.frame.components[s.members[0].component].v
	}
	for i, member := range s.members[:s.count] {
		if member.dc != nil {
			m.lookups[i].build(member.dc, true)
		}
	}
	if s.first > 0 {
		m.band.build(s.members[0].ac, s.refines)
	}

	var r scanReader
	interval, left := s.firstInterval, 0
	for y := range min(rows, frameRows) {
		for x := 0; x < columns; {
			if left == 0 {
				r = scanReader{point: point{bit: m.stream.intervals[interval]}}
				if interval, left = interval+1, s.interval; left == 0 {
					left = columns * rows
				}
			}
			n := min(left, columns-x)
			if s.first > 0 {
				m.readBands(&r, &s.scan, y, x, x+n)
			} else {
				m.readMCUs(&r, &s.scan, y, x, x+n)
			}
			x, left = x+n, left-n
		}
		if r.bit > s.end {
			return false
		}
	}
	return true
}

// readMCUs reads a part of a row of a DC scan (G.1.2.1) or a sequential scan.
func (m *multiscan) readMCUs(r *scanReader, s *scan, row, from, to int) {
	var unwanted block
	for column := from; column < to; column++ {
		for i := range s.count {
			member := &s.members[i]
			plane, h, v := &m.planes[member.component], 1, 1
			if s.count > 1 {
				h, v = m.frame.components[member.component].h, m.frame.components[member.component].v
			}
			for y := row * v; y < (row+1)*v; y++ {
				blocks := plane.row(y)
				for x := column*h - plane.kept.Min.X; x < (column+1)*h-plane.kept.Min.X; x++ {
					b := &unwanted
					if uint(x) < uint(len(blocks)) {
						b = &blocks[x]
					}
					r.bit = min(r.bit, m.stream.end()+1)
					switch {
					case s.refines:
						b[0] |= int16(m.stream.peek(r.bit)>>63) << s.shift
						r.bit++
					case s.last == 0:
						difference, bits, _ := m.lookups[i].decode(m.stream.peek(r.bit))
						r.bit, r.dc[i] = r.bit+bits, r.dc[i]+difference
						b[0] = r.dc[i] << s.shift
					default:
						m.lookups[maxComponents].build(member.ac, false)
						r.bit = decodeBlock(b, m.stream, r.bit, &m.lookups[i], &m.lookups[maxComponents])
						r.dc[i] += b[0]
						b[0] = r.dc[i]
					}
				}
			}
		}
	}
}
