package jpeg

import "bytes"

const (
	// lookupBits covers all but a fraction of a percent of the symbols of a photograph, and keeps the tables in the first cache.
	lookupBits = 11

	// endOfBlock is an advance that leaves the block from any coefficient.
	endOfBlock = 64
)

// step says how far a symbol and its extra bits move a decoder.
// Both bytes are in the form that the assembly uses: the number of bits negated, and the number of coefficients doubled.
type step uint16

// longStep says that the codebook must be asked. It claims 63 bits, so the check for running short of bits also catches it.
const longStep step = 256 - 63

func newStep(bits, advance int) step { return step(uint8(-bits)) | step(advance)<<9 }

func (s step) bits() int    { return int(-uint8(s)) }
func (s step) advance() int { return int(s >> 9) }

// entry is a step, and above it what to add to the step's bits, read as a number, to get the coefficient.
type entry uint32

func newEntry(s step, offset int) entry { return entry(s) | entry(offset)<<16 }

func (e entry) step() step { return step(e) }

// value returns the coefficient at the top of ahead.
func (e entry) value(ahead uint64) int16 { return int16(ahead>>(e&63)) + int16(e>>16) }

// lookup decodes a sequential scan's symbol, with its value, from the next few bits.
type lookup struct {
	entries [1 << lookupBits]entry
	// leaps passes over as many AC symbols as the bits show. Only a survey builds it.
	leaps [1 << lookupBits]entry

	book     codebook
	meanings [256]step // of each symbol, without its code
	specSize int
	spec     [maxCodeBits + 256]byte // what the tables were built from
	dc       bool
	hasLeaps bool
}

// acMeanings holds the size of each symbol's extra bits and the number of coefficients that it passes (F.2.2).
var acMeanings = func() (meanings [256]step) {
	for symbol := range meanings {
		run, size := symbol>>4, symbol&15
		if meanings[symbol] = newStep(size, run+1); size == 0 && run != 15 {
			meanings[symbol] = newStep(0, endOfBlock)
		}
	}
	return meanings
}()

func (t *lookup) meaning(symbol byte) (size, advance int) {
	return t.meanings[symbol].bits(), t.meanings[symbol].advance()
}

// build does nothing if the table is the previous file's, as it is within many data sets.
func (t *lookup) build(spec huffmanSpec, dc bool) {
	if t.dc == dc && bytes.Equal(t.spec[:t.specSize], spec) {
		return
	}
	t.specSize, t.dc, t.hasLeaps = copy(t.spec[:], spec), dc, false
	t.book.build(spec)
	t.meanings = acMeanings
	if dc {
		t.meanings[0] = newStep(0, 1)
	}
	unused := t.entries[:]
	for c := range spec.codes(lookupBits) {
		size, advance := t.meaning(c.symbol)
		s, span, positive := newStep(c.length+size, advance), 1<<(lookupBits-c.length), -c.bits<<size
		if size > 0 && span == 1 { // the offset depends on the first extra bit
			s = longStep
		}
		fill(unused[:span/2], newEntry(s, positive+1-1<<size))
		fill(unused[span/2:span], newEntry(s, positive))
		unused = unused[span:]
	}
	fill(unused, entry(longStep))
}

func fill[T any](table []T, value T) {
	const start = 16
	for i := range table[:min(start, len(table))] {
		table[i] = value
	}
	repeat(table, start)
}

// repeat fills a table with its first entries. Copying in growing pieces uses wide stores.
func repeat[T any](table []T, first int) {
	for done := first; done < len(table); done *= 2 {
		copy(table[done:], table[:done])
	}
}

func (t *lookup) entry(ahead uint64) entry { return t.entries[ahead>>(64-lookupBits)] }

// decode reads the symbol at the top of ahead.
func (t *lookup) decode(ahead uint64) (value int16, bits, advance int) {
	if e := t.entry(ahead); e.step() != longStep {
		return e.value(ahead), e.step().bits(), e.step().advance()
	}
	symbol, length := t.book.decode(ahead)
	size, advance := t.meaning(symbol)
	return int16(extend(ahead<<length, size)), length + size, advance
}

// maxLeap is the most coefficients that a leap over several symbols passes, not counting an end of block.
// A block can also end by filling up, so a leap is safe only while more than this many coefficients remain.
const maxLeap = 12

// buildLeaps builds the table for each number of known bits from the tables for fewer.
func (t *lookup) buildLeaps() {
	if t.hasLeaps {
		return
	}
	t.hasLeaps = true
	var narrower [1 << lookupBits]entry // the table for n bits starts at entry 1<<n
	for width := 1; width <= lookupBits; width++ {
		table := t.leaps[:]
		if width < lookupBits {
			table = narrower[1<<width:][:1<<width]
		} else {
			fill(table, entry(longStep))
		}
		for c := range huffmanSpec(t.spec[:t.specSize]).codes(width) {
			size, advance := t.meaning(c.symbol)
			bits, entries := c.length+size, table[c.bits<<(width-c.length):][:1<<(width-c.length)]
			if bits >= width || advance > maxLeap {
				fill(entries, entry(newStep(bits, advance)))
				continue
			}
			rest := narrower[1<<(width-bits):][:1<<(width-bits)]
			for i, e := range rest {
				next := e.step()
				leap := newStep(bits+next.bits(), advance+next.advance())
				if advance+next.advance()%endOfBlock > maxLeap {
					leap = newStep(bits, advance)
				}
				entries[i] = entry(leap)
			}
			repeat(entries, len(rest)) // the extra bits make no difference
		}
	}
}
