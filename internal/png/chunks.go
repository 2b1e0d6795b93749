package png

import (
	"encoding/binary"
	"hash/crc32"
	"io"

	"github.com/stoker-ml/stoker/internal/fault"
)

// Signature is how every PNG file starts.
const Signature = "\x89PNG\r\n\x1a\n"

// chunkOverhead counts a chunk's length, type and CRC.
const chunkOverhead = 12

// chunk is the whole of one chunk (section 5.3).
type chunk []byte

// cutChunk splits the first chunk off data, unless data ends inside it.
func cutChunk(data []byte) (first chunk, rest []byte, ok bool) {
	if len(data) < chunkOverhead {
		return nil, data, false
	}
	size := uint64(binary.BigEndian.Uint32(data)) + chunkOverhead
	if size > uint64(len(data)) {
		return nil, data, false
	}
	return data[:size], data[size:], true
}

func (c chunk) kind() []byte   { return c[4:8] }
func (c chunk) body() []byte   { return c[8 : len(c)-4] }
func (c chunk) critical() bool { return c[4]&0x20 == 0 }

func (c chunk) intact() bool {
	return crc32.ChecksumIEEE(c[4:len(c)-4]) == binary.BigEndian.Uint32(c[len(c)-4:])
}

// Open checks the structure of the whole file, which starts with Signature, and the CRC of every chunk that
// the pixels need. It inflates nothing. The header is valid until the next call.
func (d *Decoder) Open(data []byte) (*Header, error) {
	d.header, d.chunks, d.compressed, d.terminated = Header{}, data[len(Signature):], 0, false
	for rest := d.chunks; !d.terminated; {
		next, after, ok := cutChunk(rest)
		if !ok {
			if d.compressed == 0 || len(rest) >= 8 && string(rest[4:8]) == "IDAT" {
				return nil, fault.Corrupt.Errorf("the PNG file is cut short")
			}
			break
		}
		if err := d.read(next); err != nil {
			return nil, err
		}
		rest = after
	}
	switch palette := len(d.header.Palette); {
	case d.compressed == 0:
		return nil, fault.Corrupt.Errorf("the PNG file has no pixel data")
	case d.header.Indexed && (palette == 0 || palette > 3*256 || palette%3 != 0):
		return nil, fault.Corrupt.Errorf("the PNG palette is missing or has the wrong length")
	}
	return &d.header, nil
}

func (d *Decoder) read(c chunk) error {
	if d.terminated = string(c.kind()) == "IEND"; d.terminated || !c.critical() {
		return nil
	}
	if !c.intact() {
		return fault.Corrupt.Errorf("the PNG chunk %q fails its checksum", c.kind())
	}
	switch string(c.kind()) {
	case "IHDR":
		if d.header.Width != 0 {
			return fault.Corrupt.Errorf("the PNG file has two headers")
		}
		return d.header.parse(c.body())
	case "PLTE":
		d.header.Palette = c.body()
	case "IDAT":
		d.compressed += len(c.body())
	default:
		return fault.Unsupported.Errorf("the PNG file needs the unknown chunk %q", c.kind())
	}
	if d.header.Width == 0 {
		return fault.Corrupt.Errorf("the PNG file does not start with its header")
	}
	return nil
}

// dataReader joins the bodies of the IDAT chunks.
type dataReader struct{ body, chunks []byte }

func (r *dataReader) Read(p []byte) (int, error) {
	for len(r.body) == 0 {
		next, rest, ok := cutChunk(r.chunks)
		if !ok || string(next.kind()) == "IEND" {
			return 0, io.EOF
		}
		if r.chunks = rest; string(next.kind()) == "IDAT" {
			r.body = next.body()
		}
	}
	n := copy(p, r.body)
	r.body = r.body[n:]
	return n, nil
}
