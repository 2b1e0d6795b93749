package jpeg

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/stoker-ml/stoker/internal/fault"
)

// Markers (table B.1).
const (
	endOfData       = 0x00 // not a marker: there are no more
	markerTemporary = 0x01
	markerBaseline  = 0xC0
	markerExtended  = 0xC1
	markerProgress  = 0xC2
	markerHuffman   = 0xC4
	markerRestart0  = 0xD0
	markerRestart7  = 0xD7
	markerStart     = 0xD8
	markerEnd       = 0xD9
	markerScan      = 0xDA
	markerQuant     = 0xDB
	markerInterval  = 0xDD
	markerJFIF      = 0xE0
	markerMetadata  = 0xE1
	markerAdobe     = 0xEE
)

const tableSlots = 4

// parser walks the segments of a file (B.2).
type parser struct {
	data []byte
	next int // the offset of the first unread byte

	header Header
	frame  frame
	scan   scan // the latest

	quant          [tableSlots][]byte // 64 values of one or two bytes
	dc, ac         [tableSlots]huffmanSpec
	interval       int
	jfif, adobe    bool
	adobeTransform byte
}

func errCutShort() error { return fault.Corrupt.Errorf("the JPEG is cut short") }

func (p *parser) open(data []byte) error {
	// Motion-JPEG frames leave out their Huffman tables and mean the typical ones.
	*p = parser{data: data, next: 2, dc: typicalDC, ac: typicalAC}
	if !bytes.HasPrefix(data, []byte{0xFF, markerStart}) {
		return fault.Corrupt.Errorf("the file does not start as a JPEG does")
	}
	switch marker, err := p.nextScan(); {
	case err != nil:
		return err
	case marker == endOfData:
		return errCutShort()
	case marker == markerEnd:
		return fault.Corrupt.Errorf("the JPEG ends before any pixel data")
	}
	p.header.Width, p.header.Height, p.header.Gray = p.frame.width, p.frame.height, p.frame.count == 1
	p.frame.model = p.colorModel()
	return nil
}

// singleScan reports whether the first scan holds the whole image.
func (p *parser) singleScan() bool {
	return !p.frame.progressive && p.scan.count == p.frame.count
}

// nextScan reads through the next scan header. It returns markerScan, markerEnd or endOfData.
func (p *parser) nextScan() (byte, error) {
	for {
		marker := p.nextMarker()
		if marker == endOfData || marker == markerEnd {
			return marker, nil
		}
		if marker == markerTemporary || isRestart(marker) {
			continue
		}
		if marker == markerStart {
			return 0, fault.Corrupt.Errorf("a second JPEG starts inside the first")
		}
		rest := p.data[p.next:]
		if len(rest) < 2 || len(rest) < int(binary.BigEndian.Uint16(rest)) {
			return 0, errCutShort()
		}
		length := max(2, int(binary.BigEndian.Uint16(rest)))
		p.next += length
		if err := p.segment(marker, rest[2:length:length]); err != nil || marker == markerScan {
			return marker, err
		}
	}
}

// nextMarker passes over stray bytes and fill bytes (B.1.1.2).
func (p *parser) nextMarker() byte {
	for ; p.next+1 < len(p.data); p.next++ {
		if code := p.data[p.next+1]; p.data[p.next] == 0xFF && code != 0 && code != 0xFF {
			p.next += 2
			return code
		}
	}
	return endOfData
}

func isRestart(marker byte) bool { return marker >= markerRestart0 && marker <= markerRestart7 }

func (p *parser) segment(marker byte, segment []byte) error {
	switch marker {
	case markerBaseline, markerExtended, markerProgress:
		return p.frame.parse(segment, marker == markerProgress)
	case 0xC3, 0xCB:
		return fault.Unsupported.Errorf("lossless JPEG is not supported")
	case 0xC9, 0xCA:
		return fault.Unsupported.Errorf("JPEG with arithmetic coding is not supported")
	case 0xC5, 0xC6, 0xC7, 0xCD, 0xCE, 0xCF, 0xDE:
		return fault.Unsupported.Errorf("hierarchical JPEG is not supported")
	case 0xF7:
		return fault.Unsupported.Errorf("JPEG-LS is not supported")
	case markerHuffman:
		return p.huffmanTables(segment)
	case markerQuant:
		return p.quantTables(segment)
	case markerScan:
		return p.scanHeader(segment)
	case markerInterval:
		if len(segment) != 2 {
			return fault.Corrupt.Errorf("the JPEG restart interval has the wrong length")
		}
		p.interval = int(binary.BigEndian.Uint16(segment))
	case markerJFIF:
		p.jfif = p.jfif || len(segment) >= 14 && bytes.HasPrefix(segment, []byte("JFIF\x00"))
	case markerAdobe:
		if len(segment) >= 12 && bytes.HasPrefix(segment, []byte("Adobe")) {
			p.adobe, p.adobeTransform = true, segment[11]
		}
	case markerMetadata:
		keepFirst(&p.header.Exif, segment, "Exif\x00\x00")
		keepFirst(&p.header.XMP, segment, "http://ns.adobe.com/xap/1.0/\x00")
	}
	return nil
}

func keepFirst(kept *[]byte, segment []byte, prefix string) {
	if rest, ok := bytes.CutPrefix(segment, []byte(prefix)); ok && *kept == nil {
		*kept = rest
	}
}

// quantTables reads B.2.4.1.
func (p *parser) quantTables(segment []byte) error {
	for len(segment) > 0 {
		precision, slot := segment[0]>>4, segment[0]&15
		end := 1 + 64*(1+int(precision))
		if precision > 1 || slot >= tableSlots || len(segment) < end {
			return fault.Corrupt.Errorf("a JPEG quantization table is damaged")
		}
		p.quant[slot], segment = segment[1:end], segment[end:]
	}
	return nil
}

// huffmanTables reads B.2.4.2.
func (p *parser) huffmanTables(segment []byte) error {
	for len(segment) > 0 {
		class, slot := segment[0]>>4, segment[0]&15
		spec, ok := cutHuffmanSpec(segment[1:])
		if !ok || class > 1 || slot >= tableSlots {
			return fault.Corrupt.Errorf("a JPEG Huffman table is damaged")
		}
		if class == 0 {
			p.dc[slot] = spec
		} else {
			p.ac[slot] = spec
		}
		segment = segment[1+len(spec):]
	}
	return nil
}

// scanHeader reads B.2.3.
func (p *parser) scanHeader(segment []byte) error {
	f, s := &p.frame, &p.scan
	if f.count == 0 {
		return fault.Corrupt.Errorf("the JPEG has no frame header")
	}
	if len(segment) < 6 || len(segment) != 4+2*int(segment[0]) || int(segment[0]) > f.count {
		return fault.Corrupt.Errorf("a JPEG scan header has the wrong length")
	}
	*s = scan{last: 63, interval: p.interval}
	if f.progressive { // sequential encoders leave all sorts of values in these fields
		band := segment[len(segment)-3:]
		before := int(band[2] >> 4)
		s.first, s.last, s.refines, s.shift = int(band[0]), int(band[1]), before != 0, int(band[2]&15)
		validDC := s.first == 0 && s.last == 0
		validAC := s.first > 0 && s.first <= s.last && s.last < 64 && segment[0] == 1
		if !validDC && !validAC || s.shift > 13 || s.refines && s.shift != before-1 {
			return fault.Corrupt.Errorf("a JPEG scan breaks the rules of progressive coding")
		}
	}
	for i := range int(segment[0]) {
		if err := p.addMember(segment[1+2*i], segment[2+2*i]>>4, segment[2+2*i]&15); err != nil {
			return err
		}
	}
	if _, _, blocks := s.size(f); blocks > maxMCUBlocks {
		return fault.Corrupt.Errorf("a JPEG scan interleaves more than %d blocks", maxMCUBlocks)
	}
	return nil
}

func (p *parser) addMember(id, dcSlot, acSlot byte) error {
	s := &p.scan
	m := member{component: p.findComponent(id)}
	if m.component < 0 {
		return fault.Corrupt.Errorf("a JPEG scan names a component that the image lacks")
	}
	if s.first == 0 && !s.refines {
		if dcSlot >= tableSlots || !p.dc[dcSlot].valid() || slices.ContainsFunc(p.dc[dcSlot].symbols(), func(size byte) bool { return size > 15 }) {
			return fault.Corrupt.Errorf("a JPEG scan uses a missing or damaged Huffman table")
		}
		m.dc = p.dc[dcSlot]
	}
	if s.last > 0 {
		if acSlot >= tableSlots || !p.ac[acSlot].valid() {
			return fault.Corrupt.Errorf("a JPEG scan uses a missing or damaged Huffman table")
		}
		m.ac = p.ac[acSlot]
	}
	s.members[s.count] = m
	s.count++
	return p.latchQuant(&p.frame.components[m.component])
}

// findComponent returns the first component with this id that the scan lacks so far, since some encoders repeat ids.
func (p *parser) findComponent(id byte) int {
	for i := range p.frame.count {
		taken := slices.ContainsFunc(p.scan.members[:p.scan.count], func(m member) bool { return m.component == i })
		if p.frame.components[i].id == id && !taken {
			return i
		}
	}
	return -1
}

func (p *parser) latchQuant(c *component) error {
	if c.scanned {
		return nil
	}
	table := p.quant[c.quantSlot]
	if table == nil {
		return fault.Corrupt.Errorf("the JPEG lacks a quantization table")
	}
	for k, place := range zigzag {
		if len(table) == 64 {
			c.quant[place] = int16(table[k])
		} else {
			c.quant[place] = int16(binary.BigEndian.Uint16(table[2*k:]))
		}
	}
	c.scanned = true
	return nil
}

// colorModel follows the conventions of JFIF and of Adobe's Technical Note 5116, since T.81 says nothing of colour.
func (p *parser) colorModel() colorModel {
	c := &p.frame.components
	switch {
	case p.frame.count == 1:
		return modelGray
	case p.frame.count == 4 && p.adobe && p.adobeTransform != 0:
		return modelYCCK
	case p.frame.count == 4:
		return modelCMYK
	case p.jfif:
		return modelYCbCr
	case p.adobe && p.adobeTransform == 0, !p.adobe && c[0].id == 'R' && c[1].id == 'G' && c[2].id == 'B':
		return modelRGB
	}
	return modelYCbCr
}
