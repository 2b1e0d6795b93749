package seekindex_test

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stoker-ml/stoker/internal/jpeg"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/seekindex"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func noRoom(int64) bool { return false }

// The fixture stands for the files in users' caches. It must never be regenerated.
func TestVersion1FileOpens(t *testing.T) {
	data, readErr := os.ReadFile("testdata/image.jpg")
	stored, err := seekindex.Open("testdata/v1.seek")
	check(t, readErr, err)
	defer stored.Close()
	index := seekindex.NewTable(1, stored, noRoom).Find(0, seekindex.Hash(data), new([]byte))
	if index == nil {
		t.Fatal("the image's index is not found")
	}
	decode := func(index []byte) (rows []byte, learned bool) {
		var decoder jpeg.Decoder
		_, err := decoder.Open(data)
		pixels := new(pixel.Buffer).Image(100, 20, 3)
		check(t, err, decoder.Decode(pixels, image.Rect(150, 28, 250, 48), jpeg.Options{Index: index}))
		for y := range 3 * 20 {
			rows = append(rows, pixels.Row(y%3, y/3)...)
		}
		return rows, decoder.Index() != nil
	}
	want, _ := decode(nil)
	if got, learned := decode(index); learned || !bytes.Equal(got, want) {
		t.Errorf("the decoder built the index anew (%v), or its pixels differ", learned)
	}
}

func TestDamageGivesTheRightIndexOrNone(t *testing.T) {
	indexOf := func(file int) []byte { return fmt.Appendf(nil, "the index of file %d", file) }
	var whole bytes.Buffer
	writer := seekindex.NewWriter(&whole)
	for _, file := range []int{2, 0, 1} {
		writer.Add(seekindex.FileHash(file), indexOf(file))
	}
	_, err := writer.Finish()
	check(t, err)

	path := filepath.Join(t.TempDir(), "file.seek")
	found := func(content []byte) (count int) {
		check(t, os.WriteFile(path, content, 0o666))
		stored, err := seekindex.Open(path)
		if err != nil {
			return 0
		}
		defer stored.Close()
		for file := range 4 {
			if index := seekindex.NewTable(1, stored, noRoom).Find(0, seekindex.FileHash(file), new([]byte)); index != nil {
				if count++; !bytes.Equal(index, indexOf(file)) {
					t.Fatalf("file %d has the index %q", file, index)
				}
			}
		}
		return count
	}
	if count := found(whole.Bytes()); count != 3 {
		t.Fatalf("found %d of 3 indexes", count)
	}
	for at := range whole.Len() {
		found(whole.Bytes()[:at])
		for _, bit := range []byte{1, 0x80} {
			flipped := slices.Clone(whole.Bytes())
			if flipped[at] ^= bit; found(flipped) == 3 {
				t.Errorf("damage to byte %d went unnoticed", at)
			}
		}
	}
}

func TestTableKeepsOnlyWhatIsGranted(t *testing.T) {
	left := int64(300)
	table := seekindex.NewTable(2, nil, func(bytes int64) bool {
		if bytes > left {
			return false
		}
		left -= bytes
		return true
	})
	for file := range seekindex.FileHash(10) {
		table.Learn(0, file, make([]byte, 100))
	}
	table.Learn(1, 20, make([]byte, 200))
	got := []bool{table.Find(0, 9, nil) != nil, table.Find(0, 8, nil) != nil, table.Find(1, 20, nil) != nil}
	if !slices.Equal(got, []bool{true, false, false}) {
		t.Errorf("found the latest file, the one before it and the one that had no room: %v", got)
	}
}
