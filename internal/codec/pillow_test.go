package codec

import (
	"bytes"
	"encoding/json"
	"hash/crc32"
	"image"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/testenv"
)

// reference is a line from testdata/pillow.py.
type reference struct {
	Size      image.Point
	RGB, Gray uint32
	Indices   *uint32
	Error     string
}

// refusals are the corpus files that must be bad samples, whatever Pillow makes of them.
var refusals = []struct {
	path  *regexp.Regexp
	class fault.Class
	words string
}{
	{regexp.MustCompile(`pngsuite/corrupt/`), fault.Corrupt, ""},
	{regexp.MustCompile(`_jpe?g(_2x2_sampling)?\.tif$`), fault.Unsupported, "JPEG compression"},
	{regexp.MustCompile(`_4bpp\.tif$`), fault.Unsupported, "BitsPerSample of 4"},
	{regexp.MustCompile(`_bigtiff\.tif$`), fault.Unsupported, "BigTIFF"},
	{regexp.MustCompile(`_arithmetic/|lossless_huffman/|testimgari|_dnl|x12_|12\.jpg$`), fault.Unsupported, ""},
}

// rescaled matches gray PNG files of 2 and 4 bits, whose stored values Pillow does not give, and 16-bit gray
// with alpha, which it reads as colour.
var rescaled = regexp.MustCompile(`0g0[24]\.png$|4a16\.png$`)

func TestCorpusEqualsPillow(t *testing.T) {
	for _, folder := range []string{"png", "webp", "bmp", "gif", "tiff", "misnamed", "jpeg", "photos", "imagenet"} {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			compareFolder(t, testenv.Corpus(t, folder))
		})
	}
}

func TestGeneratedFilesEqualPillow(t *testing.T) {
	t.Parallel()
	compareFolder(t, generatedFiles(t))
}

func generatedFiles(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	if err := testenv.Python(t, "testdata/generate.py", folder).Run(); err != nil {
		t.Fatal(err)
	}
	return folder
}

func imagesUnder(t *testing.T, root string) (paths []string) {
	t.Helper()
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Ext(path) != ".txt" {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil || len(paths) == 0 {
		t.Fatalf("no images under %s: %v", root, err)
	}
	return paths
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func compareFolder(t *testing.T, root string) {
	paths := imagesUnder(t, root)
	python := testenv.Python(t, "testdata/pillow.py")
	python.Stdin = strings.NewReader(strings.Join(paths, "\n"))
	output, err := python.Output()
	if err != nil {
		t.Fatal(err)
	}
	references := json.NewDecoder(bytes.NewReader(output))

	var d Decoder // shared, so that anything left over from one file shows in the next
	for _, path := range paths {
		var want reference
		if err := references.Decode(&want); err != nil {
			t.Fatal(err)
		}
		t.Run(filepath.ToSlash(strings.TrimPrefix(path, root))[1:], func(t *testing.T) {
			compareFile(t, &d, readFile(t, path), want)
		})
	}
}

func compareFile(t *testing.T, d *Decoder, data []byte, want reference) {
	rgb, err := decodeWhole(d, data, RGB)
	for _, refusal := range refusals {
		if refusal.path.MatchString(t.Name()) {
			checkBadSample(t, err, refusal.class, refusal.words)
			return
		}
	}
	if err != nil || want.Error != "" {
		t.Fatalf("got the error %v, and from Pillow %q", err, want.Error)
	}
	random := newRandom()
	if strings.Contains(t.Name(), "progressive.truncated") { // Pillow smooths a file that lacks its last scans
		checkWindows(t, d, rgb, random, 3)
		return
	}
	check := func(got pixel.Image, checksum uint32) {
		t.Helper()
		if image.Pt(got.Width, got.Height) != want.Size || crc32.ChecksumIEEE(packed(got)) != checksum {
			t.Fatalf("mode %d: %dx%d pixels differ from Pillow's %v", d.mode, got.Width, got.Height, want.Size)
		}
		checkWindows(t, d, got, random, 1)
	}
	check(rgb, want.RGB)
	if rgb.Width*rgb.Height > 1<<16 { // the other modes do not depend on size
		return
	}
	checkWindows(t, d, rgb, random, 3)
	check(mustDecode(t, d, data, Gray), want.Gray)

	high := mustDecode(t, d, data, RGB16)
	high.Pix, high.Channels, high.PlaneStride = high.Pix[high.PlaneStride:], 3, 2*high.PlaneStride
	if crc32.ChecksumIEEE(packed(high)) != want.RGB {
		t.Error("the high bytes of RGB16 differ from RGB")
	}

	switch {
	case rescaled.MatchString(t.Name()):
	case want.Indices != nil:
		check(mustDecode(t, d, data, Indices), *want.Indices)
	default:
		_, err := decodeWhole(d, data, Indices)
		checkBadSample(t, err, fault.Unsupported, "a mask")
	}
}
