package codec

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"testing"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/png"
)

// FuzzDecode requires every file to be a bad sample whatever the window, or else to give the same pixels in each.
func FuzzDecode(f *testing.F) {
	for _, data := range smallFiles(f) {
		f.Add(data, uint8(RGB))
	}
	profile := append([]byte("Raw profile type exif\x00\x00"), deflate([]byte("\nexif\n4\n4d4d002a\n"))...)
	for i, kind := range everyPNGKind(9, 5) {
		f.Add(kind.random(pngChunk("zTXt", profile)), uint8(i/2))
	}
	var d Decoder
	f.Fuzz(func(t *testing.T, data []byte, choice uint8) {
		data = guardedCopy(t, data)
		repairChecksums(data)
		mode := modes[int(choice)%len(modes)]
		size, err := d.Open(data, mode, true)
		if err == nil && size.X*size.Y <= 1<<16 {
			whole := guardedImage(t, size.X, size.Y, mode.Channels())
			if err = d.Decode(whole, image.Rectangle{Max: size}, Options{}); err == nil {
				checkWindows(t, &d, whole, newRandom(), 2)
			} else if decodeCorner(data, mode) == nil {
				t.Errorf("only a large window finds that %v", err)
			}
		}
		if _, ok := errors.AsType[*fault.SampleError](err); err != nil && !ok {
			t.Errorf("not a bad sample: %v", err)
		}
	})
}

// repairChecksums lets changes to a PNG file reach past its chunk walk.
func repairChecksums(data []byte) {
	if !has(data, 0, png.Signature) {
		return
	}
	for rest := data[len(png.Signature):]; len(rest) >= 12; {
		end := 8 + int(binary.BigEndian.Uint32(rest))
		if end+4 > len(rest) {
			return
		}
		binary.BigEndian.PutUint32(rest[end:], crc32.ChecksumIEEE(rest[4:end]))
		rest = rest[end+4:]
	}
}
