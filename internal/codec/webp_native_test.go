//go:build linux && !nogpu

package codec

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/stoker-ml/stoker/internal/testenv"
)

func TestWebPIsTheSameWithoutLibwebp(t *testing.T) {
	t.Parallel()
	native, err := loadLibwebp()
	if err != nil {
		testenv.Missing(t, "install libwebp to run this test: %v", err)
	}
	for _, path := range append(imagesUnder(t, testenv.Corpus(t, "webp")), imagesUnder(t, generatedFiles(t))...) {
		if filepath.Ext(path) != ".webp" {
			continue
		}
		var file webpFile
		if _, err := file.open(readFile(t, path)); err != nil {
			t.Fatal(path, err)
		}
		var results [2][]byte
		for i, decode := range []webpDecoder{native, decodeWebPInGo} {
			results[i] = make([]byte, 3*file.frame.Dx()*file.frame.Dy())
			if err := decode(results[i], 3*file.frame.Dx(), file.bitstream, file.lossless); err != nil {
				t.Fatal(path, err)
			}
		}
		if !bytes.Equal(results[0], results[1]) {
			t.Errorf("%s differs", path)
		}
	}
}
