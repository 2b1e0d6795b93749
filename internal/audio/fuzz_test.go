package audio

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// FuzzDecode requires every file to be a bad sample, or else to give finite samples that agree with its duration.
func FuzzDecode(f *testing.F) {
	flac, wav := readFile(f, "../../testdata/speech/low/04.flac"), makeWAV(tagPCM, 2, 16, []int16{1, -2, 3, -4})
	f.Add(flac)
	f.Add(slices.Concat(id3v2(4), withLength(flac, 0)))
	f.Add(wav)
	f.Add(slices.Concat([]byte("RIFX\x00\x00\x00\x28WAVEfmt \x00\x00\x00\x10\x00\x01\x00\x01\x00\x00\x1f\x40\x00\x00\x3e\x80\x00\x02\x00\x0cdata\x00\x00\x00\x04abcd")))
	f.Add(makeWAV(tagFloat, 1, 32, []float32{0.5, -1}))
	f.Add(makeWAV(tagMuLaw, 3, 8, []byte{1, 2, 3}))
	f.Fuzz(func(t *testing.T, data []byte) {
		before := slices.Clone(data)
		seconds, measured := Duration(data, int64(len(data)))
		var out tensor.Array
		err := Decode(data, true, &out)
		if !bytes.Equal(data, before) {
			t.Error("the input changed")
		}
		if err != nil {
			if _, ok := errors.AsType[*fault.SampleError](err); !ok || strings.Contains(err.Error(), "WAV file is damaged: runtime error") {
				t.Errorf("not a proper bad sample: %v", err)
			}
			return
		}
		samples := tensor.View[float32](out.Data)
		if measured && seconds != float64(len(samples))/float64(out.Rate) {
			t.Errorf("%d samples at %d Hz do not last %v s", len(samples), out.Rate, seconds)
		}
		if i := slices.IndexFunc(samples, func(s float32) bool { return !(math.Abs(float64(s)) <= 2*largestSample) }); i >= 0 {
			t.Errorf("sample %d is %v", i, samples[i])
		}
	})
}
