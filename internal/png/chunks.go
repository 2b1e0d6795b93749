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

// Open checks the structure of the whole file and the CRC of each critical chunk. It inflates nothing.
// The header is valid until the next call.
func (d *Decoder) Open(data []byte) (*Header, error) {
	d.header, d.chunks, d.terminated = Header{}, data[len(Signature):], false
	compressed := 0
	for rest := d.chunks; !d.terminated; {
		var next chunk
		var ok bool
		if next, rest, ok = cutChunk(rest); !ok {
			if compressed == 0 || len(rest) >= 8 && string(rest[4:8]) == "IDAT" {
				return nil, fault.Corrupt.Errorf("the PNG file is cut short")
			}
			break
		}
		if err := d.read(next); err != nil {
			return nil, err
		}
		if string(next.kind()) == "IDAT" {
			compressed += len(next.body())
		}
	}
	d.compressed = compressed
	switch {
	case compressed == 0:
		return nil, fault.Corrupt.Errorf("the PNG file has no pixel data")
	case d.header.Indexed && d.header.Palette == nil:
		return nil, fault.Corrupt.Errorf("the PNG file lacks its palette")
	}
	return &d.header, nil
}

func (d *Decoder) read(c chunk) error {
	if !c.critical() {
		return nil
	}
	if !c.intact() {
		return fault.Corrupt.Errorf("the PNG chunk %q fails its checksum", c.kind())
	}
	if first := d.header.Width == 0; first != (string(c.kind()) == "IHDR") {
		return fault.Corrupt.Errorf("the PNG chunk %q is out of place", c.kind())
	}
	switch string(c.kind()) {
	case "IHDR":
		return d.header.parse(c.body())
	case "PLTE":
		if size := len(c.body()); size == 0 || size > 3*256 || size%3 != 0 {
			return fault.Corrupt.Errorf("the PNG palette has %d bytes", size)
		}
		d.header.Palette = c.body()
	case "IDAT":
	case "IEND":
		d.terminated = true
	default:
		return fault.Unsupported.Errorf("the PNG file needs the unknown chunk %q", c.kind())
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
