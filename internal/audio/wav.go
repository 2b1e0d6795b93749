package audio

import (
	"errors"

	"github.com/tphakala/go-wav"
	"github.com/tphakala/go-wav/pcm"

	"github.com/stoker-ml/stoker/internal/fault"
)

var wavFormat = format{
	name: "WAV",
	measure: func(head []byte, fileSize int64) (header, error) {
		file, err := openWAV(head, fileSize)
		return file.header, err
	},
	decode: func(data []byte, c *clip) error {
		file, err := openWAV(data, int64(len(data)))
		if err == nil {
			err = c.start(file.header)
		}
		if err != nil {
			return err
		}
		return c.addInterleaved(file.samples, file.encoding)
	},
}

type wavFile struct {
	header
	encoding
	samples []byte
}

// soxStreamSize is the data size that SoX writes to a pipe. Others write 0 or 0xFFFFFFFF, which the library knows.
const soxStreamSize = 0x7ffff000

// openWAV parses a file, or its first bytes.
func openWAV(data []byte, fileSize int64) (wavFile, error) {
	data, err := plainRIFF(data)
	if err != nil {
		return wavFile{}, err
	}
	samples, info, err := pcm.DecodeInterleavedBytes(data)
	if errors.Is(err, wav.ErrUnsupported) {
		return wavFile{}, fault.Unsupported.Errorf("the WAV file's encoding cannot be decoded: %v", err)
	} else if err != nil {
		return wavFile{}, err
	}
	width := info.BitDepth / 8
	storedFrame := int64(info.Channels * info.SourceBitDepth / 8)
	present := (int64(len(samples)/width*info.SourceBitDepth/8) + fileSize - int64(len(data))) / storedFrame
	length := int64(info.TotalFrames)
	switch {
	case !info.DataSizeKnown && declaresNoSamples(data):
		length, samples = 0, nil
	case !info.DataSizeKnown, length == soxStreamSize/storedFrame:
		length = present
	case length > present:
		return wavFile{}, fault.Corrupt.Errorf("the WAV file is cut short: its header claims %d samples, and it has %d", length, present)
	}
	return wavFile{
		header{info.SampleRate, info.Channels, length},
		encoding{width: width, bits: info.BitDepth, float: info.Format == wav.SampleFormatFloat, unsigned: width == 1},
		samples,
	}, nil
}
