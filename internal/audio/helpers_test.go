package audio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/tensor"
)

const (
	monoFLAC   = "../../testdata/speech/high/00.flac"
	stereoFLAC = "../../testdata/speech/low/02.flac"
	monoWAV    = "../../testdata/speech/high/02.wav"
	// Where monoWAV has these fields.
	riffSizeAt, rateAt, dataSizeAt = 4, 24, 40
)

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func decode(t testing.TB, data []byte, mono bool) *tensor.Array {
	t.Helper()
	var out tensor.Array
	if err := Decode(data, mono, &out); err != nil {
		t.Fatal(err)
	}
	return &out
}

func same(a, b *tensor.Array) bool {
	return a.Rate == b.Rate && slices.Equal(a.Shape, b.Shape) && bytes.Equal(a.Data, b.Data)
}

// decodeWith decodes FLAC with a native decoder, or with none.
func decodeWith(native flacDecoder, data []byte) (out *tensor.Array, err error) {
	defer flacFormat.classify(&err)
	c := clip{out: new(tensor.Array)}
	if err = decodeFLAC(data, &c, native); err == nil {
		err = c.finish()
	}
	return c.out, err
}

func wantBadSample(t *testing.T, data []byte, class fault.Class, words string) {
	t.Helper()
	err := Decode(data, true, new(tensor.Array))
	bad, ok := errors.AsType[*fault.SampleError](err)
	if !ok || bad.Class != class || !strings.Contains(bad.Detail, words) || errors.Is(err, io.EOF) {
		t.Errorf("got %v, want a bad sample of class %s that says %q", err, class, words)
	}
}

func with32(file []byte, at int, value uint32) []byte {
	file = slices.Clone(file)
	binary.LittleEndian.PutUint32(file[at:], value)
	return file
}

// withLength changes the number of samples that a FLAC file claims.
func withLength(file []byte, length uint64) []byte {
	file = slices.Clone(file)
	binary.BigEndian.PutUint64(file[18:], binary.BigEndian.Uint64(file[18:])>>36<<36|length)
	return file
}

func makeWAV(tag, channels, bits int, samples any) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, samples)
	frame := channels * bits / 8
	fields, _ := binary.Append(nil, binary.LittleEndian, []uint32{16, uint32(tag | channels<<16), 8000, uint32(8000 * frame), uint32(frame | bits<<16)})
	file := slices.Concat([]byte("RIFF....WAVEfmt "), fields, []byte("data...."), data)
	return with32(with32(file, riffSizeAt, uint32(len(file)-8)), dataSizeAt, uint32(len(data)))
}

func id3v2(size int) []byte {
	return append([]byte{'I', 'D', '3', 4, 0, 0, 0, byte(size >> 14), byte(size >> 7 & 127), byte(size & 127)}, make([]byte, size)...)
}

var id3v1 = append([]byte("TAG"), make([]byte, id3v1Size-3)...)
