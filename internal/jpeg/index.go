package jpeg

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/stoker-ml/stoker/internal/sizing"
)

// IndexVersion changes whenever the meaning of an index's bytes does.
const IndexVersion = 1

// point is all that a decoder needs to start at an MCU.
type point struct {
	bit int
	dc  [maxComponents]int16 // the predictors, in the scan's order
}

// An encoded index is little-endian:
//
//	uint32              the number of points: one for every spacing'th MCU, from the first
//	uint32              the number of pages
//	uint8               the width of a point's bit number
//	4 x (uint8, int16)  the width and least value of each predictor
//	pages x uint32      the offset in the scan's data of each page of the stream
//	points              packed from the lowest bit up, then 8 zero bytes
const (
	indexHeaderSize = 4 + 4 + 1 + 3*maxComponents
	indexTailSize   = 8
	maxBitWidth     = 40
)

// indexSpacing returns the number of MCUs from point to point that keeps an index near 2% of the scan's size,
// or 0 if not even one point in a row would fit.
func indexSpacing(f *frame, scanSize int) int {
	budget := 8 * (scanSize/50 - 4*(scanSize/pageSize+1) - indexHeaderSize - indexTailSize)
	pointBits := bits.Len(uint(8 * scanSize))
	for i := range f.count {
		pointBits += bits.Len(2047 / uint(max(1, uint16(f.components[i].quant[0]))))
	}
	points := budget / pointBits
	if points < f.rows || uint64(scanSize) > math.MaxUint32 {
		return 0
	}
	return sizing.CeilDiv(f.columns*f.rows, points)
}

// indexBuilder collects the points of a survey.
type indexBuilder struct {
	spacing int
	points  []point
	learned bool
	encoded []byte
}

func (b *indexBuilder) encode(pages []uint32) []byte {
	var least, most point
	for i := range b.points {
		p := &b.points[i]
		most.bit = max(most.bit, p.bit)
		for c, dc := range &p.dc {
			least.dc[c], most.dc[c] = min(least.dc[c], dc), max(most.dc[c], dc)
		}
	}
	out := binary.LittleEndian.AppendUint32(b.encoded[:0], uint32(len(b.points)))
	out = binary.LittleEndian.AppendUint32(out, uint32(len(pages)))
	bitWidth := bits.Len(uint(most.bit))
	out = append(out, byte(bitWidth))
	var dcWidths [maxComponents]int
	for c := range dcWidths {
		dcWidths[c] = bits.Len16(uint16(most.dc[c] - least.dc[c]))
		out = binary.LittleEndian.AppendUint16(append(out, byte(dcWidths[c])), uint16(least.dc[c]))
	}
	for _, offset := range pages {
		out = binary.LittleEndian.AppendUint32(out, offset)
	}

	var pending uint64
	var count int
	put := func(value uint64, width int) {
		pending |= value << (count & 63)
		count += width
		out = binary.LittleEndian.AppendUint64(out, pending)[:len(out)+count>>3]
		pending, count = pending>>(count&56), count&7
	}
	for i := range b.points {
		p := &b.points[i]
		put(uint64(p.bit), bitWidth)
		for c, width := range &dcWidths {
			put(uint64(uint16(p.dc[c]-least.dc[c])), width)
		}
	}
	put(0, -count&7)
	b.encoded = append(out, make([]byte, indexTailSize)...)
	return b.encoded
}

// storedIndex reads an encoded index in place.
type storedIndex struct {
	count         int
	pages, packed []byte
	pointWidth    int
	bitWidth      int
	dcWidths      [maxComponents]int
	least         [maxComponents]int16
}

// openIndex returns an index of no points if the bytes are not an index of at most maxPoints.
func openIndex(data []byte, maxPoints int) storedIndex {
	if len(data) < indexHeaderSize {
		return storedIndex{}
	}
	x := storedIndex{count: int(binary.LittleEndian.Uint32(data)), bitWidth: int(data[8]), pointWidth: int(data[8])}
	for c := range x.dcWidths {
		x.dcWidths[c], x.least[c] = min(int(data[9+3*c]), 16), int16(binary.LittleEndian.Uint16(data[10+3*c:]))
		x.pointWidth += x.dcWidths[c]
	}
	pagesEnd := indexHeaderSize + 4*int(binary.LittleEndian.Uint32(data[4:]))
	if x.count > maxPoints || x.bitWidth > maxBitWidth || len(data) != pagesEnd+sizing.CeilDiv(x.count*x.pointWidth, 8)+indexTailSize {
		return storedIndex{}
	}
	x.pages, x.packed = data[indexHeaderSize:pagesEnd], data[pagesEnd:]
	return x
}

func (x *storedIndex) point(i int) point {
	at := i * x.pointWidth
	take := func(width int) uint64 {
		value := binary.LittleEndian.Uint64(x.packed[at>>3:]) >> (at & 7) & (1<<(width&63) - 1)
		at += width
		return value
	}
	p := point{bit: int(take(x.bitWidth))}
	for c, width := range &x.dcWidths {
		p.dc[c] = x.least[c] + int16(take(width))
	}
	return p
}

// pageOffset returns where in data of the given size a page starts. Pages past the last start at the end.
func (x *storedIndex) pageOffset(page, size int) int {
	if page >= len(x.pages)/4 {
		return size
	}
	return min(int(binary.LittleEndian.Uint32(x.pages[4*page:])), size)
}
