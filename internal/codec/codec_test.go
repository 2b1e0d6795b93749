package codec

import (
	"bytes"
	"encoding/binary"
	"image"
	websafe "image/color/palette"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"io"
	"slices"
	"testing"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/pixel"
)

func noise(width, height int) *image.NRGBA {
	m := image.NewNRGBA(image.Rect(0, 0, width, height))
	m.Pix = randomBytes(newRandom(), len(m.Pix))
	return m
}

func encoded(t testing.TB, encode func(io.Writer) error) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := encode(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func turnedJPEG(t testing.TB, m image.Image, orientation uint16) []byte {
	t.Helper()
	file := encoded(t, func(w io.Writer) error { return jpeg.Encode(w, m, nil) })
	exif := append([]byte("Exif\x00\x00"), exifRecord(binary.BigEndian, orientation)...)
	return slices.Concat(file[:2], []byte{0xff, 0xe1, 0, byte(2 + len(exif))}, exif, file[2:])
}

// smallFiles has every format.
func smallFiles(t testing.TB) map[string][]byte {
	t.Helper()
	m := noise(19, 17)
	paletted := image.NewPaletted(m.Rect, websafe.WebSafe[:16])
	draw.Draw(paletted, m.Rect, m, image.Point{}, draw.Src)
	return map[string][]byte{
		"JPEG":          turnedJPEG(t, m, 6),
		"PNG":           testPNG{19, 17, rgbType, 8, 0}.random(pngChunk("eXIf", exifRecord(binary.BigEndian, 7))),
		"GIF":           encoded(t, func(w io.Writer) error { return gif.Encode(w, paletted, nil) }),
		"BMP":           encoded(t, func(w io.Writer) error { return bmp.Encode(w, m) }),
		"TIFF":          encoded(t, func(w io.Writer) error { return tiff.Encode(w, m, nil) }),
		"lossy WebP":    readFile(t, "testdata/lossy.webp"),
		"lossless WebP": readFile(t, "testdata/lossless.webp"),
	}
}

func TestOtherFilesAreNamed(t *testing.T) {
	for _, test := range []struct {
		data  string
		class fault.Class
		words string
	}{
		{"", fault.Corrupt, "empty"},
		{"\ufeff\n<!DOCTYPE html>\n<title>404</title>", fault.Corrupt, "HTML page"},
		{"<?xml version=\"1.0\"?><HTML>", fault.Corrupt, "HTML page"},
		{"version https://git-lfs.github.com/spec/v1\n", fault.Corrupt, "Git LFS"},
		{"Not Found", fault.Corrupt, `starts with "Not Found"`},
		{"RIFF\x04\x00\x00\x00WAVE", fault.Corrupt, "starts with"},
		{"<?xml version=\"1.0\"?><svg>", fault.Unsupported, "SVG"},
		{"\x00\x00\x00\x18ftypheic\x00\x00\x00\x00mif1heic", fault.Unsupported, "HEIC"},
		{"\x00\x00\x00\x18ftypmif1\x00\x00\x00\x00mif1avif", fault.Unsupported, "AVIF"},
		{"\xff\x0a\xfa\x7f", fault.Unsupported, "JPEG XL"},
		{"\x00\x00\x00\x0cJXL \r\n\x87\n", fault.Unsupported, "JPEG XL"},
		{"\x00\x00\x00\x0cjP  \r\n\x87\n", fault.Unsupported, "JPEG 2000"},
	} {
		checkBadSample(t, decodeCorner([]byte(test.data), RGB), test.class, test.words)
	}
}

func TestFilesCutShortAreCorrupt(t *testing.T) {
	for name, data := range smallFiles(t) {
		t.Run(name, func(t *testing.T) {
			for size := 0; size < len(data)*9/10; size += 1 + size/50 {
				checkBadSample(t, decodeCorner(data[:size], RGB), fault.Corrupt, "")
			}
		})
	}
}

func TestHugeSizesAreRefusedAtOpen(t *testing.T) {
	files := smallFiles(t)
	patched := func(format string, offset int, with string) []byte {
		copy(files[format][offset:], with)
		return files[format]
	}
	const side = "\xff\x7f\x00\x00"
	tiffEntries := int(binary.LittleEndian.Uint32(files["TIFF"][4:])) + 2
	patched("TIFF", tiffEntries+8, side)
	webp := slices.Concat([]byte("RIFF\x3c\x00\x00\x00WEBPVP8X\x0a\x00\x00\x00\x02\x00\x00\x00\xff\xff\xff\xff\xff\xff"),
		[]byte("ANMF\x1e\x00\x00\x00"), make([]byte, 16), []byte("VP8L\x05\x00\x00\x00\x2f\x00\x00\x00\x00\x00"))
	for _, data := range [][]byte{
		testPNG{16385, 16384, rgbType, 8, 0}.file(deflate(nil)),
		testPNG{1<<31 - 1, 1<<31 - 1, rgbaType, 16, 0}.file(deflate(nil)),
		patched("JPEG", bytes.Index(files["JPEG"], []byte{0xff, 0xc0})+5, "\xff\x00\xff\x00"),
		patched("GIF", 6, "\xff\xff\xff\xff"),
		patched("BMP", 18, side+side),
		patched("TIFF", tiffEntries+12+8, side),
		webp,
	} {
		_, err := new(Decoder).Open(data, RGB, true)
		checkBadSample(t, err, fault.OverLimit, "268435456 pixels")
	}
}

func TestUnsupportedFeaturesAreNamed(t *testing.T) {
	files := smallFiles(t)
	files["BMP"][30] = 1 // run-length coding
	checkBadSample(t, decodeCorner(files["BMP"], RGB), fault.Unsupported, "compressed")

	apple := slices.Concat(files["PNG"][:8], pngChunk("CgBI", make([]byte, 4)), files["PNG"][8:])
	checkBadSample(t, decodeCorner(apple, RGB), fault.Unsupported, "CgBI")

	spare := bytes.Index(files["TIFF"], []byte("\x1a\x01\x05\x00")) // the resolution, which is not needed
	for words, entry := range map[string][2]uint16{
		"separate colour planes": {tagPlanarConfiguration, separatePlanes},
		"reversed bit order":     {tagFillOrder, lowBitFirst},
		"CMYK":                   {tagPhotometric, photometricCMYK},
	} {
		_, _ = binary.Encode(files["TIFF"][spare:], binary.LittleEndian, [6]uint16{entry[0], typeShort, 1, 0, entry[1]})
		checkBadSample(t, decodeCorner(files["TIFF"], RGB), fault.Unsupported, words)
	}
}

type panickingFormat struct{ bmpFile }

func (*panickingFormat) load() (raster, error) { panic("index out of range") }

func TestLibraryPanicIsACorruptFile(t *testing.T) {
	var d Decoder
	size, err := d.Open(smallFiles(t)["BMP"], RGB, true)
	if err != nil {
		t.Fatal(err)
	}
	d.library.format = &panickingFormat{}
	_, err = decodeWindow(&d, image.Rectangle{Max: size})
	checkBadSample(t, err, fault.Corrupt, "index out of range")
}

func TestOnlyAGrayJPEGIsAMask(t *testing.T) {
	var d Decoder
	levels := &image.Gray{Pix: bytes.Repeat([]byte{7}, 64), Stride: 8, Rect: image.Rect(0, 0, 8, 8)}
	file := encoded(t, func(w io.Writer) error { return jpeg.Encode(w, levels, &jpeg.Options{Quality: 100}) })
	const unusedArithmeticTable = "\xff\xcc\x00\x04\x00\x10"
	for _, data := range [][]byte{file, slices.Concat(file[:2], []byte(unusedArithmeticTable), file[2:])} {
		if got := packed(mustDecode(t, &d, data, Indices)); !bytes.Equal(got, levels.Pix) {
			t.Errorf("the labels are %v", got)
		}
	}
	_, err := d.Open(turnedJPEG(t, noise(8, 8), 1), Indices, false)
	checkBadSample(t, err, fault.Unsupported, "no indices")
}

func TestOnlyJPEGIsReduced(t *testing.T) {
	var d Decoder
	for name, data := range smallFiles(t) {
		want, err := d.Open(data, RGB, true)
		if name == "JPEG" {
			want = image.Pt(5, 5)
		}
		if got := d.Reduce(4); err != nil || got != want || d.Seekable() != (name == "JPEG") {
			t.Errorf("%s: size %v, want %v; seekable %v; error %v", name, got, want, d.Seekable(), err)
		}
	}

	data := turnedJPEG(t, noise(100, 50), 6)
	full := mustDecode(t, &d, data, RGB)
	if size := d.Reduce(8); size != image.Pt(7, 13) {
		t.Fatalf("the reduced upright size is %v", size)
	}
	reduced, err := decodeWindow(&d, image.Rect(0, 0, 7, 13))
	if err != nil {
		t.Fatal(err)
	}
	checkWindows(t, &d, reduced, newRandom(), 10)
	if !bytes.Equal(packed(mustDecode(t, &d, data, RGB)), packed(full)) {
		t.Error("the reduction outlived its file")
	}
}

func TestJPEGOptionsChangeNoPixel(t *testing.T) {
	var d, helper Decoder
	flat := image.NewGray(image.Rect(0, 0, 2048, 1024))
	copy(flat.Pix[len(flat.Pix)/3:], randomBytes(newRandom(), len(flat.Pix)/4))
	data := turnedJPEG(t, flat, 8)
	want := mustDecode(t, &d, data, RGB)

	size, _ := d.Open(data, RGB, true)
	if err := d.Survey(); err != nil || d.Index() == nil {
		t.Fatalf("no index; error %v", err)
	}
	spread := 0
	options := Options{Index: slices.Clone(d.Index()), Spread: func(parts int, run func(int, *Decoder)) {
		for spread = 0; spread < parts; spread++ {
			run(spread, &helper)
		}
	}}
	_, _ = d.Open(data, RGB, true)
	got := new(pixel.Buffer).Image(size.X, size.Y, 3)
	if err := d.Decode(got, image.Rectangle{Max: size}, options); err != nil || !bytes.Equal(packed(got), packed(want)) {
		t.Errorf("the pixels differ; error %v", err)
	}
	if spread < 2 || d.Index() != nil {
		t.Errorf("an option was ignored: %d parts, and a new index of %d bytes", spread, len(d.Index()))
	}
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	var d Decoder
	var buffer pixel.Buffer
	options := Options{Spread: func(int, func(int, *Decoder)) {}}
	xmp := append([]byte("XML:com.adobe.xmp\x00\x00"), deflate([]byte(`tiff:Orientation="6"`))...)
	files := smallFiles(t)
	for i, data := range [][]byte{files["JPEG"], files["PNG"], testPNG{30, 20, paletteType, 4, 1}.random(pngChunk("zTXt", xmp))} {
		for _, mode := range []Mode{RGB, Gray, RGB16} {
			allocations := testing.AllocsPerRun(5, func() {
				size, err := d.Open(data, mode, true)
				if err == nil {
					err = d.Decode(buffer.Image(size.X, size.Y, mode.Channels()), image.Rectangle{Max: size}, options)
				}
				if err != nil {
					t.Fatal(err)
				}
			})
			if allocations != 0 {
				t.Errorf("file %d, mode %d: %v allocations", i, mode, allocations)
			}
		}
	}
}
