//go:build linux && !nogpu

package audio

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stoker-ml/stoker/internal/testenv"
)

func installedFLAC(t *testing.T) flacDecoder {
	if nativeFLAC() == nil {
		testenv.Missing(t, "install libFLAC to run this test")
	}
	return nativeFLAC()
}

// A declined file still decodes, so only this test notices if libFLAC goes unused.
func TestLibFLACTakesGoodFiles(t *testing.T) {
	t.Parallel()
	native, clean := installedFLAC(t), readFile(t, stereoFLAC)
	want, _ := decodeWith(nil, clean)
	for i, data := range [][]byte{clean, slices.Concat(clean, id3v1), withLength(clean, 0), slices.Concat(withLength(clean, 0), id3v1)} {
		got, err := decodeWith(func(file flacFile, c *clip) error {
			if err := native(file, c); err != nil {
				t.Errorf("file %d: %v", i, err)
			}
			return nil
		}, data)
		if err != nil || !same(got, want) {
			t.Errorf("file %d differs: %v", i, err)
		}
	}
}

func TestDamageIsJudgedAlikeWithoutLibFLAC(t *testing.T) {
	t.Parallel()
	native, clean := installedFLAC(t), readFile(t, "../../testdata/speech/low/04.flac")
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 600 {
		data := slices.Clone(clean)
		if trial%2 == 0 {
			data = withLength(data, 0)
		}
		switch trial % 3 {
		case 0:
			data = data[:random.IntN(len(data))]
		case 1:
			data[random.IntN(len(data))] ^= 1 << random.IntN(8)
		case 2:
			data[random.IntN(64)] ^= 1 << random.IntN(8)
		}
		got, gotErr := decodeWith(native, data)
		want, wantErr := decodeWith(nil, data)
		if fmt.Sprint(gotErr) != fmt.Sprint(wantErr) || wantErr == nil && !same(got, want) {
			t.Errorf("trial %d: with libFLAC %v, and without it %v", trial, gotErr, wantErr)
		}
	}
}
