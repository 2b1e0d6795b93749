package jpeg

import (
	"bytes"
	"encoding/binary"

	"github.com/stoker-ml/stoker/internal/sizing"
)

const (
	// padding is how many zero bytes follow a stream, so that decoders can check for its end only now and then.
	padding = 2048

	// pageSize is the unit in which an index lets a part of a scan be unstuffed.
	pageSize = 4096
)

// stream is entropy-coded data without its stuffed bytes and markers (B.1.1.5), so that a place in it is a bit number.
// Past its end it reads as zeros.
type stream struct {
	bytes     []byte
	size      int      // without the padding
	intervals []int    // the first bit of each restart interval
	pages     []uint32 // the offset in the scan's data at which each page starts, if it has no restart markers
}

// reset empties the stream and makes room for size bytes.
func (s *stream) reset(size int) {
	s.bytes = resized(s.bytes, size+padding)
	s.size, s.intervals, s.pages = 0, s.intervals[:0], s.pages[:0]
}

func (s *stream) end() int { return 8 * s.size }

// peek returns at least 57 bits at the top of a word. The bit must not be far past the end.
func (s *stream) peek(bit int) uint64 {
	return binary.BigEndian.Uint64(s.bytes[bit>>3:]) << (bit & 7)
}

// appendScan unstuffs data until the scan ends or the stream is full. It returns the number of bytes read,
// and the marker that follows them or endOfData.
func (s *stream) appendScan(data []byte, restarts bool) (read int, marker byte) {
	s.intervals = append(s.intervals, s.end())
	for room := len(s.bytes) - padding; s.size < room && read < len(data); {
		s.pages = append(s.pages, uint32(read))
		page := s.bytes[s.size:min(s.size+pageSize, room)]
		n, written := unstuff(page, data[read:])
		read, s.size = read+n, s.size+written
		if written == len(page) {
			continue
		}
		marker, n = markerAt(data[read:])
		if !restarts || !isRestart(marker) {
			break
		}
		read, marker = read+n, endOfData
		s.intervals, s.pages = append(s.intervals, s.end()), s.pages[:0]
	}
	clear(s.bytes[s.size:][:padding])
	return read, marker
}

// markerAt returns the first byte that is not 0xFF and the length up to and including it, or endOfData and 0.
func markerAt(data []byte) (code byte, length int) {
	for i, code := range data {
		if code != 0xFF {
			return code, i + 1
		}
	}
	return endOfData, 0
}

// unstuff copies entropy-coded bytes until dst is full, or src ends or reaches a marker.
func unstuff(dst, src []byte) (read, written int) {
	for {
		r, w := unstuffBulk(dst[written:], src[read:])
		read, written = read+r, written+w

		plain := src[read:min(len(src), read+len(dst)-written)]
		if i := bytes.IndexByte(plain, 0xFF); i >= 0 {
			plain = plain[:i]
		}
		read, written = read+len(plain), written+copy(dst[written:], plain)
		if written == len(dst) {
			return read, written
		}
		code, length := markerAt(src[read:])
		if code != 0 || length == 0 {
			return read, written
		}
		dst[written] = 0xFF
		read, written = read+length, written+1
	}
}

// holds reports whether the stream's latest scan, which began with interval first, has all its restart markers
// and at least bitsPerMCU for each MCU. The second check keeps a tiny file from claiming a huge amount of work.
func (s *stream) holds(first, mcus, interval, bitsPerMCU int) bool {
	if interval > 0 && len(s.intervals)-first < sizing.CeilDiv(mcus, interval) {
		return false
	}
	return s.end()-s.intervals[first] >= mcus*bitsPerMCU
}
