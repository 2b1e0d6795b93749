package jpeg

import (
	"bytes"
	"encoding/binary"
	"unsafe"
)

const (
	acLookupBits = 11
	dcLookupBits = 9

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

// lookup decodes a sequential scan's symbol, with its value, from the next few bits.
type lookup struct {
	// A DC table starts at entry 1: see lookupAddress.
	steps [1 << acLookupBits]step
	// offsets holds what to add to a step's bits, read as a number, to get the coefficient.
	offsets [1 << acLookupBits]int16
	// leaps passes over as many AC symbols as the bits show. Only a survey builds it.
	leaps [1 << acLookupBits]step

	book     codebook
	meanings [256]step // of each symbol, without its code
	specSize int
	spec     [maxCodeBits + 256]byte // what the tables were built from
	dc       bool
	hasLeaps bool
	_        [54]byte // to a whole number of cache lines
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

	width, steps, offsets := acLookupBits, t.steps[:], t.offsets[:]
	if dc {
		t.meanings[0] = newStep(0, 1)
		width, steps, offsets = dcLookupBits, steps[1:][:1<<dcLookupBits], offsets[1:]
	}
	fill(steps, longStep)
	for c := range spec.codes(width) {
		size, advance := t.meaning(c.symbol)
		start, span := c.bits<<(width-c.length), 1<<(width-c.length)
		if size > 0 && span == 1 { // the offset depends on the first extra bit
			continue
		}
		fill(steps[start:][:span], newStep(c.length+size, advance))
		positive := int16(-c.bits << size)
		fill(offsets[start:][:span/2], positive+1-1<<size)
		fill(offsets[start:][span/2:span], positive)
	}
}

// fill sets every entry of a table, four at a time.
func fill[T ~int16 | ~uint16](table []T, value T) {
	if len(table) < 4 {
		for i := range table {
			table[i] = value
		}
		return
	}
	memory := unsafe.Slice((*byte)(unsafe.Pointer(&table[0])), 2*len(table))
	for four := uint64(uint16(value)) * 0x0001_0001_0001_0001; len(memory) >= 8; memory = memory[8:] {
		binary.NativeEndian.PutUint64(memory, four)
	}
}

// decode reads the symbol at the top of ahead.
func (t *lookup) decode(ahead uint64) (value int16, bits, advance int) {
	i := ahead >> (64 - acLookupBits)
	if t.dc {
		i = ahead>>(64-dcLookupBits) + 1
	}
	if s := t.steps[i]; s != longStep {
		return int16(ahead>>(s&63)) + t.offsets[i], s.bits(), s.advance()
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
	var narrower [1 << acLookupBits]step // the table for n bits starts at entry 1<<n
	for width := 1; width <= acLookupBits; width++ {
		table := t.leaps[:]
		if width < acLookupBits {
			table = narrower[1<<width:][:1<<width]
		} else {
			fill(table, longStep)
		}
		for c := range huffmanSpec(t.spec[:t.specSize]).codes(width) {
			size, advance := t.meaning(c.symbol)
			bits, entries := c.length+size, table[c.bits<<(width-c.length):][:1<<(width-c.length)]
			switch {
			case bits >= width || advance > maxLeap:
				fill(entries, newStep(bits, advance))
			default:
				rest := narrower[1<<(width-bits):][:1<<(width-bits)]
				for i, next := range rest {
					leap := newStep(bits+next.bits(), advance+next.advance())
					if advance+next.advance()%endOfBlock > maxLeap {
						leap = newStep(bits, advance)
					}
					entries[i] = leap
				}
				for done := len(rest); done < len(entries); done *= 2 { // the extra bits make no difference
					copy(entries[done:], entries[:done])
				}
			}
		}
	}
}
