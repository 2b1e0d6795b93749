package jpeg

// scanReader is one of several scans, and how far it has been read.
type scanReader struct {
	scan
	end   int        // the bit after its data
	table *bandTable // for an AC scan

	point
	emptyBands   int // blocks left in a run of ends of band (G.1.2.2)
	mcusLeft     int // in this restart interval
	nextInterval int
}

func (r *scanReader) overran() bool { return r.bit > r.end }

// readRows reads a scan's part of some MCU rows of the frame. A scan is given up after a row that took more data than it has.
func (m *multiscan) readRows(r *scanReader, top, bottom int) {
	columns, rows, _ := r.size(&m.frame)
	if v := m.frame.components[r.members[0].component].v; r.count == 1 {
		top, bottom = top*v, min(bottom*v, rows)
	}
	for y := top; y < bottom && !r.overran(); y++ {
		for x := 0; x < columns; {
			if r.mcusLeft == 0 {
				r.point, r.emptyBands = point{bit: m.stream.intervals[r.nextInterval]}, 0
				if r.nextInterval, r.mcusLeft = r.nextInterval+1, r.interval; r.interval == 0 {
					r.mcusLeft = columns * rows
				}
			}
			n := min(r.mcusLeft, columns-x)
			if r.first > 0 {
				m.readBands(r, y, x, x+n)
			} else {
				m.readMCUs(r, y, x, x+n)
			}
			x, r.mcusLeft = x+n, r.mcusLeft-n
		}
	}
}

// slot is one of the blocks of an MCU, along a row of MCUs.
type slot struct {
	kept         []block
	offset, step int // from an MCU's column to the block in kept
	dc, ac       *lookup
	predictor    *int16
}

// block returns the slot's block in a column of MCUs, or unwanted if the window does not need it.
func (s *slot) block(column int, unwanted *block) *block {
	if x := column*s.step + s.offset; uint(x) < uint(len(s.kept)) {
		return &s.kept[x]
	}
	return unwanted
}

func (m *multiscan) appendSlots(slots []slot, r *scanReader, row int) []slot {
	for i, member := range r.members[:r.count] {
		plane, lookups, h, v := &m.planes[member.component], &m.lookups[member.component], 1, 1
		if r.count > 1 {
			h, v = m.frame.components[member.component].h, m.frame.components[member.component].v
		}
		if member.dc != nil {
			lookups.dc.build(member.dc, true)
		}
		if member.ac != nil {
			lookups.ac.build(member.ac, false)
		}
		for y := range v {
			for x := range h {
				slots = append(slots, slot{plane.row(row*v + y), x - plane.kept.Min.X, h, &lookups.dc, &lookups.ac, &r.dc[i]})
			}
		}
	}
	return slots
}

// readMCUs reads a part of a row of a DC scan (G.1.2.1) or a sequential scan.
func (m *multiscan) readMCUs(r *scanReader, row, from, to int) {
	slots := m.appendSlots(make([]slot, 0, maxMCUBlocks), r, row)
	switch {
	case r.refines:
		r.refineDC(m.stream, slots, from, to)
	case r.last == 0:
		r.beginDC(m.stream, slots, from, to)
	default:
		r.readBlocks(m.stream, slots, from, to)
	}
}

func (r *scanReader) beginDC(s *stream, slots []slot, from, to int) {
	var unwanted block
	bit, ahead := r.bit, s.peek(r.bit)
	for column := from; column < to; column++ {
		bit = min(bit, s.end()+1)
		for i := range slots {
			slot, word := &slots[i], s.peek(bit)
			e := slot.dc.entry(ahead) // which does not wait for the load of word
			difference, bits := e.value(word), e.step().bits()
			if e.step() == longStep {
				difference, bits, _ = slot.dc.decode(word)
			}
			bit, ahead = bit+bits, word<<(bits&63)
			*slot.predictor += difference
			slot.block(column, &unwanted)[0] = *slot.predictor << (r.shift & 15)
		}
	}
	r.bit = bit
}

// refineDC reads one plain bit for each block.
func (r *scanReader) refineDC(s *stream, slots []slot, from, to int) {
	var unwanted block
	for i := range slots {
		for slot, column := &slots[i], from; column < to && slot.kept != nil; column++ {
			bit := min(r.bit+(column-from)*len(slots)+i, s.end())
			slot.block(column, &unwanted)[0] |= int16(s.bytes[bit>>3]>>(7-bit&7)&1) << (r.shift & 15)
		}
	}
	r.bit += (to - from) * len(slots)
}

func (r *scanReader) readBlocks(s *stream, slots []slot, from, to int) {
	var unwanted block
	for column := from; column < to; column++ {
		for _, slot := range slots {
			b := slot.block(column, &unwanted)
			r.bit = decodeBlock(b, s, min(r.bit, s.end()+1), slot.dc, slot.ac)
			*slot.predictor += b[0]
			b[0] = *slot.predictor
		}
	}
}
