package audio

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/stoker-ml/stoker/internal/fault"
)

// Offsets in the body of a fmt chunk.
const (
	tagAt, channelsAt, blockAlignAt, bitsAt = 0, 2, 12, 14
	fmtSize                                 = 16
)

const (
	tagPCM, tagFloat, tagALaw, tagMuLaw = 1, 3, 6, 7
	tagExtensible                       = 0xfffe
)

var compressedTags = map[uint16]string{0x02: "Microsoft ADPCM", 0x11: "IMA ADPCM", 0x31: "GSM 6.10", 0x50: "MPEG audio", 0x55: "MP3"}

// plainRIFF makes up for what the library does not read. It rewrites big-endian files and depths such as 12 bits,
// in a copy, and refuses frames with padding, which the library would take for samples.
func plainRIFF(file []byte) ([]byte, error) {
	if has(file, 0, "RIFX") {
		file = fromRIFX(file)
	}
	order := binary.LittleEndian
	at, _ := findChunk(file, order, "fmt ")
	if at == 0 || len(file) < at+fmtSize {
		return file, nil // for the library to refuse
	}
	tag, channels := order.Uint16(file[at+tagAt:]), int(order.Uint16(file[at+channelsAt:]))
	frame, bits := int(order.Uint16(file[at+blockAlignAt:])), int(order.Uint16(file[at+bitsAt:]))
	width := (bits + 7) / 8
	switch {
	case !slices.Contains([]uint16{tagPCM, tagFloat, tagALaw, tagMuLaw, tagExtensible}, tag):
		return nil, fault.Unsupported.Errorf("the WAV file holds %s, and only PCM, float, mu-law and A-law can be decoded",
			cmp.Or(compressedTags[tag], fmt.Sprintf("the format 0x%04X", tag)))
	case bits == 24 && channels > 0 && frame == 4*channels:
		return nil, fault.Unsupported.Errorf("the WAV file has 24-bit samples in 32 bits, and its header does not say which bits they use")
	case tag == tagPCM && bits%8 != 0: // such samples fill the high bits of whole bytes
		file = slices.Clone(file)
		order.PutUint16(file[at+bitsAt:], uint16(8*width))
	}
	return file, nil
}

// findChunk gives the offset and the claimed size of a chunk's body. The offset is 0 if the chunk is not there.
func findChunk(file []byte, order binary.ByteOrder, id string) (at int, size int64) {
	for next := int64(12); next+8 <= int64(len(file)); next += 8 + size + size%2 {
		if size = int64(order.Uint32(file[next+4:])); has(file, int(next), id) {
			return int(next) + 8, size
		}
	}
	return 0, 0
}

// fromRIFX copies a big-endian file as a little-endian one, as far as the end of its samples.
func fromRIFX(big []byte) []byte {
	file, order, width := slices.Clone(big), binary.BigEndian, 1
	copy(file, "RIFF")
	slices.Reverse(file[4:8])
	for rest := file[12:]; len(rest) >= 8; {
		size, body := int64(order.Uint32(rest[4:])), rest[8:]
		slices.Reverse(rest[4:8])
		if has(rest, 0, "data") {
			for ; len(body) >= width; body = body[width:] {
				slices.Reverse(body[:width])
			}
			break
		}
		rest = body[min(size+size%2, int64(len(body))):]
		if fields := body[:len(body)-len(rest)]; has(file, len(file)-len(body)-8, "fmt ") && len(fields) >= fmtSize {
			width = max(1, (int(order.Uint16(fields[bitsAt:]))+7)/8)
			for _, n := range [...]int{2, 2, 4, 4, 2, 2, 2, 2, 4, 4, 2, 2} { // the extensible header's numbers
				n = min(n, len(fields))
				slices.Reverse(fields[:n])
				fields = fields[n:]
			}
		}
	}
	return file
}

// declaresNoSamples tells an empty clip, whose tags may follow, from a stream whose sizes were never filled in.
func declaresNoSamples(file []byte) bool {
	at, size := findChunk(file, binary.LittleEndian, "data")
	return at != 0 && size == 0 && int64(binary.LittleEndian.Uint32(file[4:]))+8 == int64(len(file))
}
