package audio

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tphakala/go-flac/pcm"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/tensor"
	"github.com/stoker-ml/stoker/internal/testenv"
)

func TestSamplesEqualLibsndfiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	listing, err := testenv.Python(t, "testdata/reference.py", dir, testenv.Corpus(t, "audio")).Output()
	if err != nil {
		t.Fatal(err)
	}
	for number, line := range strings.Split(strings.TrimSpace(string(listing)), "\n") {
		columns := strings.Split(line, "\t")
		rate, _ := strconv.Atoi(columns[0])
		channels, _ := strconv.Atoi(columns[1])
		name, data := filepath.Base(columns[2]), readFile(t, columns[2])
		switch name {
		case "test-44100Hz-le-1ch-4bytes-early-eof.wav":
			wantBadSample(t, data, fault.Corrupt, "cut short: its header claims 4410 samples, and it has 236")
			continue
		case "pcmwaveformat-24bit-4byte-48kHz-stereo.wav": // libsndfile, SciPy and its maker read it in three ways
			wantBadSample(t, data, fault.Unsupported, "24-bit samples in 32 bits")
			continue
		}
		t.Run(name, func(t *testing.T) {
			stem := filepath.Join(dir, fmt.Sprint(number))
			planes, mean := readFile(t, stem+".planes"), readFile(t, stem+".mean")
			length := len(mean) / 4
			want := &tensor.Array{Rate: rate, Shape: tensor.Shape{channels, length}, Data: planes}
			if got := decode(t, data, false); !same(got, want) {
				t.Errorf("the channels differ: %v at %d Hz", got.Shape, got.Rate)
			}
			if got := decode(t, data, true); !same(got, &tensor.Array{Rate: rate, Shape: tensor.Shape{length}, Data: mean}) {
				t.Errorf("the mean differs: %v at %d Hz", got.Shape, got.Rate)
			}
			if bytes.HasPrefix(data, []byte("fLaC")) {
				if got, err := decodeWith(nil, data); err != nil || !same(got, want) {
					t.Errorf("the portable decoder differs: %v", err)
				}
			}
			if got, ok := Duration(data[:min(len(data), HeadSize)], int64(len(data))); !ok || got != float64(length)/float64(rate) {
				t.Errorf("the duration is %v, %v", got, ok)
			}
		})
	}
	for suffix, words := range map[string]string{"mp3": "MP3", "ogg": "Ogg", "opus": "Opus", "aiff": "AIFF", "sph": "SPHERE", "adpcm": "IMA ADPCM"} {
		wantBadSample(t, readFile(t, filepath.Join(dir, "other."+suffix)), fault.Unsupported, words)
	}
}

// libsndfile writes none of these.
func TestUncommonFLACDepths(t *testing.T) {
	t.Parallel()
	for _, bits := range []int{12, 13, 20, 32} {
		var stored []byte
		var want [2][]float32
		for i := range 2 * 5000 {
			sample := int32(math.Ldexp(math.Sin(float64(i/2)/9+float64(i%2)), bits-1) * 0.99)
			stored = append(stored, binary.LittleEndian.AppendUint32(nil, uint32(sample))[:(bits+7)/8]...)
			want[i%2] = append(want[i%2], float32(math.Ldexp(float64(sample), 1-bits)))
		}
		var file bytes.Buffer
		if err := pcm.EncodeInterleaved(&file, pcm.Config{SampleRate: 96000, BitDepth: bits, Channels: 2, CompressionLevel: 8}, stored); err != nil {
			t.Fatal(err)
		}
		for _, native := range []flacDecoder{nativeFLAC(), nil} {
			got, err := decodeWith(native, file.Bytes())
			if err != nil || !slices.Equal(tensor.View[float32](got.Data), slices.Concat(want[:]...)) {
				t.Errorf("%d bits differ, with libFLAC %t: %v", bits, native != nil, err)
			}
		}
	}
}

func TestUntidyFilesEqualCleanOnes(t *testing.T) {
	t.Parallel()
	wav, flac := readFile(t, monoWAV), readFile(t, stereoFLAC)
	streamed := func(riff, data uint32) []byte { return with32(with32(wav, riffSizeAt, riff), dataSizeAt, data) }
	for _, c := range []struct {
		name        string
		clean, file []byte
		measurable  bool
	}{
		{"sizes of 0", wav, streamed(0, 0), true},
		{"sizes of an empty file", wav, streamed(36, 0), true},
		{"sizes of all ones", wav, streamed(math.MaxUint32, math.MaxUint32), true},
		{"SoX's sizes", wav, streamed(soxStreamSize+36, soxStreamSize), true},
		{"an odd filler", wav, slices.Concat(wav[:12], []byte("JUNK\x03\x00\x00\x00abc\x00"), wav[12:]), true},
		{"a large filler", wav, slices.Concat(wav[:36], []byte("FLLR\x00\x00\x01\x00"), make([]byte, 1<<16), wav[36:]), false},
		{"tags after the samples", wav, slices.Concat(wav, []byte("LIST\x04\x00\x00\x00INFO")), true},
		{"ID3v2 before WAV", wav, slices.Concat(id3v2(300), streamed(0, 0)), true},
		{"ID3v2 before FLAC", flac, slices.Concat(id3v2(300), flac), true},
		{"a large ID3v2", flac, slices.Concat(id3v2(70_000), flac), false},
		{"ID3v1", flac, slices.Concat(flac, id3v1), true},
		{"an unknown length", flac, withLength(flac, 0), false},
		{"an unknown length and ID3v1", flac, slices.Concat(withLength(flac, 0), id3v1), false},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := decode(t, c.clean, false)
			if !same(decode(t, c.file, false), want) {
				t.Error("the samples differ")
			}
			got, ok := Duration(c.file[:HeadSize], int64(len(c.file)))
			if ok != c.measurable || ok && got != float64(want.Shape[1])/float64(want.Rate) {
				t.Errorf("the duration is %v, %v", got, ok)
			}
		})
	}
}

func TestBadFiles(t *testing.T) {
	t.Parallel()
	wav, flac := readFile(t, monoWAV), readFile(t, monoFLAC)
	flipped := func(at int, bits byte) []byte {
		file := slices.Clone(flac)
		file[at] ^= bits
		return file
	}
	tagged := slices.Concat(makeWAV(tagPCM, 1, 16, []int16{}), []byte("LIST\x04\x00\x00\x00INFO"))
	for _, c := range []struct {
		file  []byte
		class fault.Class
		words string
	}{
		{nil, fault.Corrupt, "empty"},
		{[]byte("<html><body>404"), fault.Corrupt, "HTML"},
		{[]byte("version https://git-lfs.github.com/spec/v1"), fault.Corrupt, "git lfs pull"},
		{[]byte("hello"), fault.Corrupt, "neither WAV nor FLAC"},
		{[]byte("\xff\xd8\xff\xe0"), fault.Unsupported, "use decode_image"},
		{[]byte("\x00\x00\x00\x20ftypM4A "), fault.Unsupported, "M4A"},
		{append(id3v2(20), 0xff, 0xfb), fault.Unsupported, "MP3"},

		{wav[:len(wav)-1], fault.Corrupt, "cut short"},
		{wav[:30], fault.Corrupt, "WAV file is damaged"},
		{with32(wav, dataSizeAt, 0xfffffff0), fault.Corrupt, "claims 2147483640 samples"},
		{with32(wav, rateAt, MaxRate+1), fault.OverLimit, "768000"},
		{makeWAV(tagPCM, MaxChannels+1, 8, make([]byte, MaxChannels+1)), fault.OverLimit, "257 channels"},
		{makeWAV(tagPCM, 1, 64, []int64{1}), fault.Unsupported, "bit depth 64"},
		{makeWAV(tagPCM, 1, 16, []int16{}), fault.Corrupt, "no samples"},
		{with32(tagged, riffSizeAt, uint32(len(tagged)-8)), fault.Corrupt, "no samples"},
		{makeWAV(tagFloat, 2, 32, []float32{0, 0, 0, float32(math.NaN())}), fault.Corrupt, "NaN"},
		{makeWAV(tagFloat, 1, 32, []float32{float32(math.Inf(-1))}), fault.Corrupt, "infinite"},
		{makeWAV(tagFloat, 1, 64, []float64{1e300}), fault.Corrupt, "beyond 1e+10"},

		{flac[:20], fault.Corrupt, "cut short"},
		{flac[:len(flac)-1], fault.Corrupt, "cut short"},
		{withLength(flac, 0)[:len(flac)-1], fault.Corrupt, "cut short"},
		{withLength(flac, 19201), fault.Corrupt, "cut short after 19200 samples"},
		{withLength(flac, 19199), fault.Corrupt, "more than the 19199 samples"},
		{withLength(flac, 1<<36-1), fault.Corrupt, "bytes cannot hold"},
		{slices.Concat(withLength(flac, MaxSamples+1), make([]byte, 50_000)), fault.OverLimit, "268435456 samples"},
		{flipped(20, 2), fault.Corrupt, "channels or bit depth differ"},
		{flipped(len(flac)/2, 1), fault.Corrupt, "FLAC file is damaged"},
	} {
		t.Run(c.words, func(t *testing.T) { wantBadSample(t, c.file, c.class, c.words) })
	}
}

func TestAClaimSizesNoMoreThanItsFileBearsOut(t *testing.T) {
	t.Parallel()
	var out tensor.Array
	if err := Decode(withLength(readFile(t, monoFLAC), 50_000_000), true, &out); err == nil || cap(out.Data) > 1<<20 {
		t.Errorf("got %v, after allocating %d bytes", err, cap(out.Data))
	}
}

func TestAPanicIsABadSample(t *testing.T) {
	t.Parallel()
	_, err := decodeWith(func(flacFile, *clip) error { panic("out of range") }, readFile(t, monoFLAC))
	if err == nil || !strings.Contains(err.Error(), "corrupt: the FLAC file is damaged: out of range") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkDecode(b *testing.B) {
	for name, data := range map[string][]byte{
		"mono FLAC":   readFile(b, monoFLAC),
		"stereo FLAC": readFile(b, stereoFLAC),
		"LibriSpeech": readFile(b, testenv.Corpus(b, "audio", "librispeech-dali", "flac", "237-134500-0004.flac")),
		"mono WAV":    makeWAV(tagPCM, 1, 16, make([]int16, 200_000)),
		"stereo WAV":  makeWAV(tagPCM, 2, 16, make([]int16, 400_000)),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			var out tensor.Array
			for b.Loop() {
				if err := Decode(data, true, &out); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*out.Shape[0]), "ns/sample")
		})
	}
}
