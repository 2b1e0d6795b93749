package jpeg

import (
	"bytes"
	"image"

	"github.com/stoker-ml/stoker/internal/sizing"
)

// sequential finds where the rows of a window start in a file of one scan.
// After that it is only read, so several painters can share it.
type sequential struct {
	frame    *frame
	scan     *scan
	stream   *stream
	tables   *tables
	layout   mcuLayout
	interval int // MCUs between restart markers, or all of them

	index    indexBuilder
	surveyor surveyor
	top      int      // the first MCU row of starts
	starts   []cursor // for each row, an MCU at or before the window's first
}

// cursor is a place in a scan.
type cursor struct {
	mcu int
	point
}

// mcuLayout says for each block of an MCU which of the scan's members it belongs to, and which tables decode it.
type mcuLayout struct {
	blocks int
	member [maxMCUBlocks]uint8
	dc, ac [maxMCUBlocks]uint8
}

// tables is the lookups of a scan, and the state machines with which assembly walks them.
type tables struct {
	lookups [2 * maxComponents]lookup
	machines
}

func (q *sequential) prepare(p *parser, s *stream) {
	f := &p.frame
	q.frame, q.scan, q.stream, q.layout = f, &p.scan, s, mcuLayout{}
	q.interval = f.columns * f.rows
	if p.scan.interval > 0 {
		q.interval = p.scan.interval
	}
	if q.tables == nil {
		q.tables = new(tables)
	}
	members := p.scan.members[:p.scan.count]
	for i, m := range members {
		dc, ac := 0, 0 // members with equal tables share them, to spare the cache
		for !bytes.Equal(members[dc].dc, m.dc) {
			dc++
		}
		for !bytes.Equal(members[ac].ac, m.ac) {
			ac++
		}
		q.tables.lookups[2*dc].build(m.dc, true)
		q.tables.lookups[2*ac+1].build(m.ac, false)
		for range f.components[m.component].h * f.components[m.component].v {
			l := &q.layout
			l.member[l.blocks], l.dc[l.blocks], l.ac[l.blocks] = uint8(i), uint8(2*dc), uint8(2*ac+1)
			l.blocks++
		}
	}
	q.tables.buildMachines(&q.layout)
}

// locate checks the file, fills the stream, and finds a start for each row of mcus.
func (q *sequential) locate(p *parser, s *stream, mcus image.Rectangle, encodedIndex []byte) error {
	q.prepare(p, s)
	f, data := q.frame, p.data[p.next:]
	total := f.columns * f.rows
	q.top, q.starts = mcus.Min.Y, q.starts[:0]
	q.index.learned, q.index.points, q.index.spacing = false, q.index.points[:0], 0

	markersSuffice := q.interval <= f.columns
	if !markersSuffice {
		q.index.spacing = indexSpacing(f, len(data))
	}
	var stored storedIndex
	goal, wanted := (mcus.Max.Y-1)*f.columns+mcus.Min.X, 0
	if spacing := q.index.spacing; spacing > 0 {
		stored = openIndex(encodedIndex, sizing.CeilDiv(total, spacing))
		// The point after the window tells how much to unstuff.
		wanted = min(sizing.CeilDiv(goal+mcus.Dx(), spacing)+1, sizing.CeilDiv(total, spacing))
		if stored.count >= wanted && p.scan.interval == 0 {
			q.seek(&stored, data, mcus)
			return nil // only a good file has an index
		}
		goal = max(goal, (wanted-1)*spacing)
	}

	s.reset(len(data))
	_, marker := s.appendScan(data, p.scan.interval > 0)
	if !s.holds(0, total, p.scan.interval, 2*q.layout.blocks) || marker != markerEnd && !q.reachesLastMCU() {
		return errCutShort()
	}
	if markersSuffice {
		for row := mcus.Min.Y; row < mcus.Max.Y; row++ {
			q.starts = append(q.starts, q.intervalStart(row*f.columns+mcus.Min.X))
		}
		return nil
	}
	q.survey(&stored, mcus, goal)
	q.index.learned = wanted > stored.count
	return nil
}

// intervalStart returns the start of the restart interval that holds an MCU.
func (q *sequential) intervalStart(mcu int) cursor {
	n := mcu / q.interval
	return cursor{n * q.interval, point{bit: q.stream.intervals[n]}}
}

// reachesLastMCU tells a file that lacks only its end marker from one that is cut short.
func (q *sequential) reachesLastMCU() bool {
	total := q.frame.columns * q.frame.rows
	q.surveyor.start(q, q.intervalStart(total-1), total)
	q.surveyor.advance(total)
	return !q.surveyor.overran
}

// seek takes the starts from an index that covers them, and unstuffs only the pages that they need.
func (q *sequential) seek(stored *storedIndex, data []byte, mcus image.Rectangle) {
	columns, spacing := q.frame.columns, q.index.spacing
	const pageBits = 8 * pageSize
	firstPage := stored.point((mcus.Min.Y*columns+mcus.Min.X)/spacing).bit / pageBits
	from, to := stored.pageOffset(firstPage, len(data)), len(data)
	if after := sizing.CeilDiv((mcus.Max.Y-1)*columns+mcus.Max.X, spacing); after < stored.count {
		to = max(from, stored.pageOffset(stored.point(after).bit/pageBits+1, len(data)))
	}
	q.stream.reset(to - from)
	q.stream.appendScan(data[from:to], false)

	for row := mcus.Min.Y; row < mcus.Max.Y; row++ {
		i := (row*columns + mcus.Min.X) / spacing
		start := cursor{i * spacing, stored.point(i)}
		start.bit = max(start.bit-firstPage*pageBits, 0)
		q.starts = append(q.starts, start)
	}
}

// survey walks from the last stored point to the goal, and notes the index's points and the rows' starts on the way.
func (q *sequential) survey(stored *storedIndex, mcus image.Rectangle, goal int) {
	x, w := &q.index, &q.surveyor
	var from cursor
	for i := range stored.count {
		from = cursor{i * x.spacing, stored.point(i)}
		x.points = append(x.points, from.point)
	}
	w.start(q, from, goal)
	notePoints := func(limit int) {
		for mcu := len(x.points) * x.spacing; x.spacing > 0 && mcu <= limit; mcu += x.spacing {
			x.points = append(x.points, w.advance(mcu))
		}
	}
	for row := mcus.Min.Y; row < mcus.Max.Y; row++ {
		mcu := row*q.frame.columns + mcus.Min.X
		if mcu < from.mcu {
			q.starts = append(q.starts, cursor{mcu - mcu%x.spacing, x.points[mcu/x.spacing]})
			continue
		}
		notePoints(mcu)
		q.starts = append(q.starts, cursor{mcu, w.advance(mcu)})
	}
	notePoints(goal)
}
