package jpeg

import (
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/testenv"
)

func TestCorpusEqualsPillow(t *testing.T) {
	arithmeticOrLossless := regexp.MustCompile(`arithmetic|testimgari|lossless`)
	for _, folder := range []string{"jpeg", "imagenet", "photos", "coco", "misnamed"} {
		t.Run(folder, func(t *testing.T) {
			files := readJPEGs(t, testenv.Corpus(t, folder))
			var d Decoder
			for i, want := range pillowSums(t, files) {
				f := files[i]
				whole, err := decodeWhole(&d, f.data, Options{})
				if want == "-" || arithmeticOrLossless.MatchString(f.path) {
					if classOf(err) != fault.Unsupported {
						t.Errorf("%s: got %v, want it to be unsupported", f.path, err)
					}
					continue
				}
				if err != nil {
					t.Fatalf("%s: %v", f.path, err)
				}
				// Pillow smooths a progressive file that lacks scans.
				if checksum(whole) != want && filepath.Base(f.path) != "video-001.progressive.truncated.jpeg" {
					t.Errorf("%s differs from Pillow's pixels", f.path)
				}
				checkWindows(t, &d, f, whole, 1, 3)
			}
		})
	}
}

func TestCorpusIndexesAreSmall(t *testing.T) {
	var d Decoder
	indexed := 0
	files := readJPEGs(t, testenv.Corpus(t, "imagenet"))
	for _, f := range files {
		if size := len(surveyed(t, &d, f.data)); size > len(f.data)*21/1000 {
			t.Errorf("%s has %d bytes and its index %d", f.path, len(f.data), size)
		} else if size > 0 {
			indexed++
		}
	}
	if indexed < len(files)*9/10 {
		t.Errorf("only %d of %d files have an index", indexed, len(files))
	}
}
