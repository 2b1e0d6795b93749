package audio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/tphakala/go-flac"
	"github.com/tphakala/go-flac/pcm"

	"github.com/stoker-ml/stoker/internal/fault"
)

var flacFormat = format{
	name: "FLAC",
	measure: func(head []byte, _ int64) (header, error) {
		file, err := readStreamInfo(head)
		return file.header, err
	},
	decode: func(data []byte, c *clip) error { return decodeFLAC(data, c, nativeFLAC()) },
}

// flacDecoder adds all of a file's frames to a clip.
type flacDecoder func(file flacFile, c *clip) error

// errDeclined is a native decoder's answer to any fault in a file. The portable one then gives the verdict,
// so that it is the same on every machine.
var errDeclined = errors.New("libFLAC declined the file")

// flacFile follows RFC 9639.
type flacFile struct {
	header
	bits         int
	data, frames []byte // both end with the last frame
}

const (
	streamInfoEnd = 42 // the signature, a block header and the block
	md5Size       = 16
	lastBlock     = 0x80
	id3v1Size     = 128
	// A frame has a header, a subframe and a checksum, and its header counts samples in 16 bits.
	smallestFrame, longestFrame = 9, 1 << 16
)

// decodeFLAC uses native, if it is not nil.
func decodeFLAC(data []byte, c *clip, native flacDecoder) error {
	file, err := readStreamInfo(data)
	if err == nil {
		err = file.findFrames(data)
	}
	if err != nil {
		return err
	}
	for _, decode := range [...]flacDecoder{native, decodeFLACInGo} {
		if decode == nil {
			continue
		}
		if err = c.start(file.header); err == nil {
			err = decode(file, c)
		}
		if !errors.Is(err, errDeclined) {
			break
		}
	}
	return err
}

func readStreamInfo(data []byte) (flacFile, error) {
	if len(data) < streamInfoEnd {
		return flacFile{}, fault.Corrupt.Errorf("the FLAC file is cut short inside its header")
	}
	if !has(data, 4, "\x00\x00\x00\x22", "\x80\x00\x00\x22") {
		return flacFile{}, errors.New("it does not start with a STREAMINFO block")
	}
	fields := binary.BigEndian.Uint64(data[18:])
	file := flacFile{
		header: header{rate: int(fields >> 44), channels: int(fields>>41&7) + 1, length: int64(fields & (1<<36 - 1))},
		bits:   int(fields>>36&31) + 1,
	}
	if file.length == 0 {
		file.length = unknownLength
	}
	return file, nil
}

// findFrames skips the metadata, and checks the header against what follows.
func (f *flacFile) findFrames(data []byte) error {
	at := len("fLaC")
	for last := false; !last && at <= len(data); at += 4 {
		if at+4 <= len(data) {
			last = data[at]&lastBlock != 0
			at += int(binary.BigEndian.Uint32(data[at:]) & (1<<24 - 1))
		}
	}
	if at > len(data) {
		return fault.Corrupt.Errorf("the FLAC file is cut short inside its metadata")
	}
	if end := len(data) - id3v1Size; f.length == unknownLength && end >= at && has(data, end, "TAG") {
		data = data[:end]
	}
	f.data, f.frames = data, data[at:]
	if f.length > int64(len(f.frames)/smallestFrame)*longestFrame {
		return fault.Corrupt.Errorf("the FLAC file is cut short: its header claims %d samples, which %d bytes cannot hold", f.length, len(f.frames))
	}
	if len(f.frames) >= smallestFrame && !f.matches(f.frames[3]) {
		return errors.New("its first frame's channels or bit depth differ from its header's")
	}
	return nil
}

// matches checks the byte of a frame's header that codes its channels and bit depth (sections 9.1.3 and 9.1.4).
func (f *flacFile) matches(codes byte) bool {
	channels, bits := int(codes>>4)+1, [...]int{f.bits, 8, 12, 0, 16, 20, 24, 32}[codes>>1&7]
	if decorrelated := channels > 8; decorrelated {
		channels = 2
	}
	return channels == f.channels && bits == f.bits
}

// frameBuffers hold the longest frame, of eight 32-bit channels.
var frameBuffers = sync.Pool{New: func() any { return new([longestFrame * 8 * 4]byte) }}

func decodeFLACInGo(file flacFile, c *clip) error {
	// The library gets the first block alone, and no MD5 to check, since each frame has a checksum.
	var head [streamInfoEnd]byte
	copy(head[:streamInfoEnd-md5Size], file.data)
	head[4] = lastBlock
	decoder, err := pcm.NewDecoder(io.MultiReader(bytes.NewReader(head[:]), bytes.NewReader(file.frames)))
	buffer := frameBuffers.Get().(*[longestFrame * 8 * 4]byte)
	defer frameBuffers.Put(buffer)
	for err == nil && !c.complete() {
		var n int
		if n, err = decoder.Read(buffer[:]); err == nil {
			err = c.addInterleaved(buffer[:n], encoding{width: (file.bits + 7) / 8, bits: file.bits})
		}
	}
	switch {
	case errors.Is(err, flac.ErrTruncatedStream), errors.Is(err, io.ErrUnexpectedEOF):
		return fault.Corrupt.Errorf("the FLAC file is cut short after %d samples", c.decoded)
	case errors.Is(err, io.EOF):
		return nil
	}
	return err
}
