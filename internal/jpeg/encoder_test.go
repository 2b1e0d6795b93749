package jpeg

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/stoker-ml/stoker/internal/sizing"
)

// picture describes a file for the tests' own encoder, which codes random coefficients in ways that libraries do not offer.
// The coefficients depend only on the size, the sampling and the detail.
type picture struct {
	width, height int
	sampling      []byte // for each component, horizontal in the high half
	detail        int    // how many of a block's AC coefficients may be nonzero

	ids       string // of the components; 1, 2, 3, 4 by default
	preamble  []byte // segments that follow the start marker
	interval  int
	script    []pass // nil for one sequential scan
	wideQuant bool
	typical   bool   // use the typical Huffman tables, and leave them out
	stray     []byte // written before each marker but the first
}

// pass is a scan. A component of -1 means all.
type pass struct{ component, first, last, before, shift int }

var (
	sampling444 = []byte{0x11, 0x11, 0x11}
	sampling420 = []byte{0x22, 0x11, 0x11}
)

func separateScans(components int) (script []pass) {
	for c := range components {
		script = append(script, pass{c, 0, 63, 0, 0})
	}
	return script
}

func progressiveScans(components int) []pass {
	script := []pass{{-1, 0, 0, 0, 1}}
	for c := range components {
		script = append(script, pass{c, 1, 5, 0, 2}, pass{c, 6, 63, 0, 2}, pass{c, 1, 63, 2, 1})
	}
	script = append(script, pass{-1, 0, 0, 1, 0})
	for c := range components {
		script = append(script, pass{c, 1, 63, 1, 0})
	}
	return script
}

func segmentOf(marker byte, content ...byte) []byte {
	return append(binary.BigEndian.AppendUint16([]byte{0xFF, marker}, uint16(len(content)+2)), content...)
}

func adobeSegment(transform byte) []byte {
	return segmentOf(markerAdobe, append([]byte("Adobe\x00\x64\x00\x00\x00\x00"), transform)...)
}

// everySymbol returns a table with a code for each of the first n symbols. Some codes have 16 bits.
func everySymbol(n int, counts ...byte) huffmanSpec {
	spec := huffmanSpec(counts)
	for symbol := range n {
		spec = append(spec, byte(symbol))
	}
	slices.SortStableFunc(spec.symbols(), func(a, b byte) int { return cmp.Compare(a>>4+a&15, b>>4+b&15) })
	return spec
}

type encoder struct {
	picture
	h, v    int
	out     []byte
	pending uint64
	count   int
	codes   [2][2][256]code // by class and slot

	dc          [maxComponents]int
	emptyBands  int
	corrections []int // that follow the run of empty bands
}

func (p picture) encode() []byte {
	e := encoder{picture: p, out: append([]byte{0xFF, markerStart}, p.preamble...)}
	e.ids = cmp.Or(p.ids, "\x01\x02\x03\x04")
	quant := []byte{0}
	for k := range 64 {
		if p.wideQuant {
			quant[0], quant = 0x10, append(quant, byte(k/63))
		}
		quant = append(quant, byte(2+k/16))
	}
	e.segment(markerQuant, quant...)

	frame := []byte{8, byte(p.height >> 8), byte(p.height), byte(p.width >> 8), byte(p.width), byte(len(p.sampling))}
	for c, factors := range p.sampling {
		frame = append(frame, e.ids[c], factors, 0)
		e.h, e.v = max(e.h, int(factors>>4)), max(e.v, int(factors&15))
	}
	if e.script == nil {
		e.script = []pass{{-1, 0, 63, 0, 0}}
	}
	if e.script[0].last == 0 {
		e.segment(markerProgress, frame...)
	} else {
		e.segment(markerExtended, frame...)
	}
	e.huffmanTables()
	if p.interval > 0 {
		e.segment(markerInterval, byte(p.interval>>8), byte(p.interval))
	}
	for _, s := range e.script {
		e.scan(s)
	}
	return append(append(e.out, e.stray...), 0xFF, markerEnd)
}

func (e *encoder) segment(marker byte, content ...byte) {
	e.out = append(append(e.out, e.stray...), segmentOf(marker, content...)...)
}

func (e *encoder) huffmanTables() {
	specs := [2][tableSlots]huffmanSpec{typicalDC, typicalAC}
	if !e.typical {
		specs = [2][tableSlots]huffmanSpec{
			{everySymbol(12, 0, 2, 2, 1, 1, 1, 0, 0, 0, 0, 1, 1, 1, 0, 0, 2), everySymbol(12, 0, 0, 0, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)},
			{everySymbol(256, 0, 1, 1, 2, 2, 4, 4, 8, 8, 16, 16, 32, 32, 40, 40, 50), everySymbol(256, 1, 0, 1, 1, 2, 2, 4, 4, 8, 8, 16, 16, 32, 32, 64, 65)},
		}
	}
	for class := range 2 {
		for slot, spec := range specs[class][:2] {
			for c := range spec.codes(maxCodeBits) {
				e.codes[class][slot][c.symbol] = c
			}
			if !e.typical {
				e.segment(markerHuffman, append([]byte{byte(class<<4 | slot)}, spec...)...)
			}
		}
	}
}

// coefficients returns a block in zigzag order. Stretches of blocks are flat, sparse or dense.
func (e *encoder) coefficients(component, x, y int) (block [64]int) {
	random := rand.New(rand.NewPCG(uint64(component), uint64(x<<16|y)))
	block[0] = random.IntN(800) - 400
	for range e.detail * ((x/5 + y/3) % 4) {
		k := 1 + random.IntN(1+random.IntN(63))
		if e.detail > 40 {
			k = 1 + random.IntN(63)
		}
		limit := 1 + 1<<random.IntN(7)*4/(3+k)
		block[k] = (1 + random.IntN(limit)) * (2*random.IntN(2) - 1) << (e.detail / 60)
	}
	return block
}

func (e *encoder) scan(s pass) {
	header := []byte{0}
	for c := range e.sampling {
		if s.component < 0 || s.component == c {
			header[0]++
			header = append(header, e.ids[c], byte(0x11*min(c, 1)))
		}
	}
	e.segment(markerScan, append(header, byte(s.first), byte(s.last), byte(s.before<<4|s.shift))...)

	columns, rows := sizing.CeilDiv(e.width, 8*e.h), sizing.CeilDiv(e.height, 8*e.v)
	if header[0] == 1 {
		s.component = max(s.component, 0)
		factors := int(e.sampling[s.component])
		columns, rows = sizing.CeilDiv(e.width*(factors>>4), 8*e.h), sizing.CeilDiv(e.height*(factors&15), 8*e.v)
	}
	for mcu := range columns * rows {
		if e.interval > 0 && mcu > 0 && mcu%e.interval == 0 {
			e.endInterval(s)
			e.out = append(append(e.out, e.stray...), 0xFF, markerRestart0+byte(mcu/e.interval-1)%8)
		}
		if s.component >= 0 {
			e.block(s, s.component, mcu%columns, mcu/columns)
			continue
		}
		for c, factors := range e.sampling {
			h, v := int(factors>>4), int(factors&15)
			for i := range h * v {
				e.block(s, c, mcu%columns*h+i%h, mcu/columns*v+i/h)
			}
		}
	}
	e.endInterval(s)
}

func (e *encoder) endInterval(s pass) {
	e.endEmptyBands(s.component)
	e.put(0x7F, -e.count&7)
	e.dc = [maxComponents]int{}
}

func (e *encoder) put(value, count int) {
	e.pending = e.pending<<count | uint64(value&(1<<count-1))
	for e.count += count; e.count >= 8; e.count -= 8 {
		if e.out = append(e.out, byte(e.pending>>(e.count-8))); e.out[len(e.out)-1] == 0xFF {
			e.out = append(e.out, 0)
		}
	}
}

func (e *encoder) symbol(class, component, symbol int) {
	c := e.codes[class][min(component, 1)][symbol]
	e.put(c.bits, c.length)
}

func (e *encoder) number(class, component, run, value int) {
	size := bits.Len(uint(max(value, -value)))
	e.symbol(class, component, run<<4|size)
	e.put(value+value>>63, size)
}

func (e *encoder) putAll(list []int) {
	for _, bit := range list {
		e.put(bit, 1)
	}
}

func (e *encoder) endEmptyBands(component int) {
	if e.emptyBands > 0 {
		size := bits.Len(uint(e.emptyBands)) - 1
		e.symbol(1, component, size<<4)
		e.put(e.emptyBands, size)
		e.putAll(e.corrections)
		e.emptyBands, e.corrections = 0, nil
	}
}

// block follows F.1.2 and G.1.2.
func (e *encoder) block(s pass, c, x, y int) {
	block := e.coefficients(c, x, y)
	if dc := block[0] >> s.shift; s.first == 0 && s.before > 0 {
		e.put(dc, 1)
	} else if s.first == 0 {
		e.number(0, c, 0, dc-e.dc[c])
		e.dc[c] = dc
	}

	band := block[max(s.first, 1) : s.last+1]
	isNew := func(value int) bool { return value != 0 && (s.before == 0 || value/2 == 0) }
	for i := range band {
		band[i] /= 1 << s.shift
	}
	run, corrections := 0, []int(nil)
	flush := func(code func()) {
		e.endEmptyBands(c)
		code()
		e.putAll(corrections)
		run, corrections = 0, nil
	}
	for i, value := range band {
		switch {
		case isNew(value):
			flush(func() { e.number(1, c, run, value) })
		case value != 0:
			corrections = append(corrections, value&1)
		case run == 15 && slices.ContainsFunc(band[i:], isNew):
			flush(func() { e.symbol(1, c, 0xF0) })
		default:
			run++
		}
	}
	if run > 0 || corrections != nil {
		e.emptyBands, e.corrections = e.emptyBands+1, append(e.corrections, corrections...)
	}
	if s.first == 0 || e.emptyBands == 1<<15-1 {
		e.endEmptyBands(c)
	}
}
