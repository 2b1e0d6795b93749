package jpeg

import "math/bits"

const bandLookupBits = 10

// bandTable decodes the symbols of a progressive AC scan.
type bandTable struct {
	entries  [1<<bandLookupBits + 1]bandSymbol // zero for a longer code; the assembly decodes that into the last entry
	book     codebook
	meanings [256]bandSymbol  // of each symbol, without its code
	order    coefficientOrder // a copy, so that assembly needs no other register
	refines  bool
}

// coefficientOrder is the zigzag order in the forms that assembly needs.
type coefficientOrder struct {
	places              [64]uint8
	maskBytes, maskBits block // where in a nonzero mask each coefficient's bit is
}

var bandOrder = func() coefficientOrder {
	order := coefficientOrder{places: zigzag}
	for k, place := range zigzag {
		order.maskBytes[place], order.maskBits[place] = int16(k/8), 1<<(k%8)
	}
	return order
}()

// bandSymbol is a symbol taken apart (G.1.2.2).
type bandSymbol struct {
	bits   uint8 // of the code and its extra bits
	length uint8 // of the code
	run    uint8 // zeros to pass, or endOfBand
	size   uint8 // extra bits
}

const endOfBand = 64

func (t *bandTable) symbol(symbol byte, length int) bandSymbol {
	run, size := symbol>>4, symbol&15
	if size == 0 && run != 15 {
		run, size = endOfBand, run
	} else if t.refines {
		size = min(size, 1)
	}
	return bandSymbol{uint8(length) + size, uint8(length), run, size}
}

func (t *bandTable) build(spec huffmanSpec, refines bool) {
	t.refines = refines
	t.book.build(spec)
	t.meanings[0] = t.symbol(0, 0)
	for _, symbol := range spec.symbols() {
		t.meanings[symbol] = t.symbol(symbol, 0)
	}
	t.order = bandOrder
	rest := t.entries[:]
	for c := range spec.codes(bandLookupBits) {
		symbol, span := t.symbol(c.symbol, c.length), 1<<(bandLookupBits-c.length)
		fill(rest[:span], symbol)
		rest = rest[span:]
	}
	clear(rest)
}

func (t *bandTable) decode(ahead uint64) bandSymbol {
	if s := t.entries[ahead>>(64-bandLookupBits)]; s.bits != 0 {
		return s
	}
	return t.symbol(t.book.decode(ahead))
}

// bandRun is consecutive blocks of a progressive AC scan.
type bandRun struct {
	nonzero     []uint64
	blocks      []block // nil where the window does not need them
	bytes       []byte
	table       *bandTable
	limit       int // a bit past the end of the stream
	first, last int
	band        uint64
	shift       int
	bit         int
	emptyBands  int
	ones        [2]int16 // a new coefficient of a refining scan, by its sign bit
}

// readBands reads a part of a row of an AC scan.
func (m *multiscan) readBands(r *scanReader, row, from, to int) {
	plane := &m.planes[r.members[0].component]
	nonzero := plane.nonzero[(row-plane.top)*plane.columns:]
	run := bandRun{
		bytes: m.stream.bytes, table: r.table, limit: m.stream.end() + 1,
		first: r.first, last: r.last, band: r.band(), shift: r.shift, bit: r.bit, emptyBands: r.emptyBands,
		ones: [2]int16{-1 << r.shift, 1 << r.shift},
	}
	read := func(to int, blocks []block) {
		if from < to {
			run.nonzero, run.blocks, from = nonzero[from:to], blocks, to
			run.read()
		}
	}
	if blocks := plane.row(row); blocks != nil && from < plane.kept.Max.X && to > plane.kept.Min.X {
		read(plane.kept.Min.X, nil)
		read(min(to, plane.kept.Max.X), blocks[from-plane.kept.Min.X:])
	}
	read(to, nil)
	r.bit, r.emptyBands = run.bit, run.emptyBands
}

func (r *bandRun) readPortable() {
	var unwanted block
	s := stream{bytes: r.bytes}
	for i := range r.nonzero {
		b := &unwanted
		if r.blocks != nil {
			b = &r.blocks[i]
		}
		r.bit = min(r.bit, r.limit)
		if r.table.refines {
			r.refine(&s, b, &r.nonzero[i])
		} else {
			r.begin(&s, b, &r.nonzero[i])
		}
	}
}

// next reads a symbol, and returns it with its extra bits at the top of a word. It notes a run of empty bands.
func (r *bandRun) next(s *stream) (symbol bandSymbol, extra uint64) {
	ahead := s.peek(r.bit)
	symbol = r.table.decode(ahead)
	r.bit, extra = r.bit+int(symbol.bits), ahead<<symbol.length
	if symbol.run == endOfBand {
		r.emptyBands = 1<<symbol.size + int(extra>>(64-symbol.size))
	}
	return symbol, extra
}

// begin reads the first bits of a block's band (G.1.2.2). A run of zeros that leaves the band just ends it.
func (r *bandRun) begin(s *stream, b *block, nonzero *uint64) {
	for k := r.first; k <= r.last && r.emptyBands == 0; k++ {
		symbol, extra := r.next(s)
		if k += int(symbol.run); k <= r.last && symbol.size > 0 {
			b[zigzag[k]] = int16(extend(extra, int(symbol.size)) << r.shift)
			*nonzero |= 1 << k
		}
	}
	r.emptyBands = max(r.emptyBands-1, 0)
}

// refine reads one more bit of a block's band (G.1.2.3). Runs count only zero coefficients,
// and each nonzero one that they pass has a correction bit.
func (r *bandRun) refine(s *stream, b *block, nonzero *uint64) {
	zeros, known := r.band&^*nonzero, r.band&*nonzero
	correct := func(passed uint64) {
		for known &^= passed; passed != 0; passed &= passed - 1 {
			if c := &b[zigzag[bits.TrailingZeros64(passed)]]; s.peek(r.bit)>>63 != 0 {
				*c += r.ones[1] * min(max(*c, -1), 1)
			}
			r.bit++
		}
	}
	for zeros|known != 0 && r.emptyBands == 0 {
		symbol, extra := r.next(s)
		if symbol.run == endOfBand {
			break
		}
		for range symbol.run {
			zeros &= zeros - 1
		}
		target := zeros & -zeros
		zeros ^= target
		correct(known & (target - 1))
		if target != 0 && symbol.size > 0 {
			b[zigzag[bits.TrailingZeros64(target)]] = r.ones[extra>>63]
			*nonzero |= target
		}
	}
	correct(known)
	r.emptyBands = max(r.emptyBands-1, 0)
}
