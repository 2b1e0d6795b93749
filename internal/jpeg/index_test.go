package jpeg

import (
	"bytes"
	"image"
	"math/rand/v2"
	"testing"
)

var indexedPicture = picture{width: 400, height: 320, sampling: sampling420, detail: 20}

func surveyed(t testing.TB, d *Decoder, data []byte) []byte {
	t.Helper()
	if _, err := d.Open(data); err != nil {
		t.Fatal(err)
	}
	if err := d.Survey(); err != nil {
		t.Fatal(err)
	}
	return bytes.Clone(d.Index())
}

func TestIndexGrowsIntoTheSurveyedOne(t *testing.T) {
	var d Decoder
	data := indexedPicture.encode()
	var index []byte
	for _, visit := range []struct {
		bottom int
		learns bool
	}{{60, true}, {40, false}, {200, true}, {200, false}, {320, true}, {320, false}} {
		if _, err := decodeWindow(&d, data, image.Rect(100, 20, 400, visit.bottom), Options{Index: index}); err != nil {
			t.Fatal(err)
		}
		learned := d.Index()
		if (learned != nil) != visit.learns || visit.learns && len(learned) <= len(index) {
			t.Fatalf("down to row %d, an index of %d bytes became one of %d", visit.bottom, len(index), len(learned))
		}
		if visit.learns {
			index = bytes.Clone(learned)
		}
	}
	if !bytes.Equal(index, surveyed(t, &d, data)) {
		t.Error("the grown index differs from a survey's")
	}
	portably(func() {
		if !bytes.Equal(index, surveyed(t, &d, data)) {
			t.Error("portable code builds another index")
		}
	})
}

func TestIndexSparesTheRestOfTheFile(t *testing.T) {
	var d Decoder
	data, window := indexedPicture.encode(), image.Rect(100, 150, 200, 170)
	want, index := checksum(mustDecode(t, &d, data, Options{}).Crop(window)), surveyed(t, &d, data)
	// Markers in the data would end the scan for a decoder that read them.
	copy(data[len(data)/8:], []byte{0xFF, markerStart})
	copy(data[len(data)*7/8:], []byte{0xFF, markerStart})
	if got, err := decodeWindow(&d, data, window, Options{Index: index}); err != nil || checksum(got) != want || d.stream.size > len(data)/2 {
		t.Errorf("unstuffed %d of %d bytes, or the pixels differ: %v", d.stream.size, len(data), err)
	}
}

func TestSomeFilesHaveNoIndex(t *testing.T) {
	tiny, progressive, restarts := indexedPicture, indexedPicture, indexedPicture
	tiny.width, progressive.script, restarts.interval = 16, progressiveScans(3), 25
	for name, p := range map[string]picture{"tiny": tiny, "progressive": progressive, "restarting": restarts} {
		if index := surveyed(t, new(Decoder), p.encode()); index != nil {
			t.Errorf("a %s file has an index of %d bytes", name, len(index))
		}
	}
}

func TestDamagedIndexIsSafe(t *testing.T) {
	var d Decoder
	data := indexedPicture.encode()
	good, random := surveyed(t, &d, data), rand.New(rand.NewPCG(1, 2))
	if _, err := decodeWindow(&d, data, image.Rect(0, 0, 9, 99), Options{}); err != nil {
		t.Fatal(err)
	}
	for _, good := range [][]byte{good, bytes.Clone(d.Index())} {
		for at := range good {
			index := bytes.Clone(good)
			index[at] = byte(random.Uint32())
			if _, err := decodeWindow(&d, data, randomWindow(random, 400, 320), Options{Index: index}); err != nil {
				t.Fatalf("byte %d: %v", at, err)
			}
		}
	}
}
