package jpeg

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/pixel"
)

// variety returns files of every sampling, colour model and kind of scan, in sizes around the decoder's special cases.
func variety() (files []file) {
	add := func(name string, p picture) {
		files = append(files, file{fmt.Sprintf("%s-%x-%dx%d.jpg", name, p.sampling, p.width, p.height), p.encode()})
	}
	for _, sampling := range [][]byte{
		{0x11}, {0x22}, sampling444, sampling420, {0x21, 0x11, 0x11}, {0x12, 0x11, 0x11}, {0x41, 0x11, 0x11}, {0x42, 0x11, 0x11},
		{0x14, 0x12, 0x11}, {0x31, 0x11, 0x11}, {0x23, 0x11, 0x21}, {0x22, 0x21, 0x12}, {0x11, 0x22, 0x22}, {0x21, 0x21, 0x21},
		{0x22, 0x11, 0x11, 0x22},
	} {
		for _, size := range []image.Point{{1, 1}, {2, 5}, {4, 4}, {5, 3}, {6, 2}, {16, 16}, {33, 47}, {130, 66}} {
			p := picture{width: size.X, height: size.Y, sampling: sampling, detail: 8}
			add("sequential", p)
			if size.X > 16 {
				p.script, p.interval = separateScans(len(sampling)), size.X%2*3
				add("separate", p)
				p.script = progressiveScans(len(sampling))
				add("progressive", p)
			}
		}
	}

	jfif := segmentOf(markerJFIF, []byte("JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00")...)
	four := []byte{0x11, 0x11, 0x11, 0x11}
	for name, p := range map[string]picture{
		"rgb-by-ids":      {sampling: sampling444, ids: "RGB"},
		"rgb-by-adobe":    {sampling: sampling444, preamble: adobeSegment(0)},
		"ycbcr-by-adobe":  {sampling: sampling444, ids: "RGB", preamble: adobeSegment(1)},
		"ycbcr-by-jfif":   {sampling: sampling444, ids: "RGB", preamble: slices.Concat(jfif, adobeSegment(0))},
		"repeated-ids":    {sampling: sampling420, ids: "\x01\x01\x01"},
		"cmyk":            {sampling: four},
		"cmyk-by-adobe":   {sampling: four, preamble: adobeSegment(0)},
		"ycck":            {sampling: four, preamble: adobeSegment(2)},
		"wide-quant":      {sampling: sampling420, wideQuant: true},
		"motion-jpeg":     {sampling: sampling420, typical: true},
		"stray-bytes":     {sampling: sampling420, interval: 2, preamble: jfif, stray: []byte{1, 2, 0xFF, 0, 0xFF, 0xFF}},
		"dense":           {sampling: sampling444, detail: 120},
		"dense-refinings": {sampling: sampling444, detail: 120, script: progressiveScans(3)},
	} {
		p.width, p.height, p.detail = 100, 40, max(p.detail, 6)
		add(name, p)
	}

	// These are large enough for scouts, an index, several batches in a row and several strips.
	for _, interval := range []int{0, 1, 7, 20, 150} {
		add(fmt.Sprint("restart", interval), picture{width: 320, height: 200, sampling: sampling420, detail: 12, interval: interval})
	}
	add("large", picture{width: 400, height: 120, sampling: sampling444, detail: 20, typical: true})
	add("large", picture{width: 900, height: 90, sampling: []byte{0x11}, detail: 20})
	add("flat", picture{width: 400, height: 300, sampling: sampling420})
	add("strips", picture{width: 320, height: 200, sampling: sampling420, detail: 3, script: progressiveScans(3), interval: 150})
	slices.SortFunc(files, func(a, b file) int { return strings.Compare(a.path, b.path) })
	return files
}

func TestVarietyEqualsPillow(t *testing.T) {
	files, folder := variety(), t.TempDir()
	for i := range files {
		files[i].path = filepath.Join(folder, files[i].path)
		if err := os.WriteFile(files[i].path, files[i].data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var d Decoder // shared, so that any table left over from the file before would show
	for i, want := range pillowSums(t, files) {
		if got := checksum(mustDecode(t, &d, files[i].data, Options{})); got != want {
			t.Errorf("%s: got the checksum %s, and Pillow %s", filepath.Base(files[i].path), got, want)
		}
	}
}

func TestWindowsAndPortableCodeEqualTheWhole(t *testing.T) {
	var d Decoder
	for i, f := range variety() {
		for _, reduce := range []int{1, 2 << (i % 3)} {
			whole := mustDecode(t, &d, f.data, Options{Reduce: reduce})
			checkWindows(t, &d, f, whole, reduce, 8)
			portably(func() { checkWindows(t, &d, f, whole, reduce, 3) })
		}
	}
}

func TestHarmlessDamageKeepsThePixels(t *testing.T) {
	var d Decoder
	for _, script := range [][]pass{nil, separateScans(3), progressiveScans(3)} {
		for _, interval := range []int{0, 3} {
			p := picture{width: 150, height: 100, sampling: sampling420, detail: 8, script: script, interval: interval}
			clean := p.encode()
			p.stray = []byte{0x12, 0xFF, 0x00, 0x34, 0xFF}
			want := checksum(mustDecode(t, &d, clean, Options{}))
			for name, data := range map[string][]byte{
				"stray bytes":         p.encode(),
				"data after the end":  slices.Concat(clean, clean),
				"no end marker":       clean[:len(clean)-2],
				"half the end marker": clean[:len(clean)-1],
			} {
				if got, err := decodeWhole(&d, data, Options{}); err != nil || checksum(got) != want {
					t.Errorf("%s, %d scans, interval %d: the pixels differ: %v", name, len(script), interval, err)
				}
			}
		}
	}
}

func TestMissingScansAreNotSmoothed(t *testing.T) {
	var d Decoder
	p := picture{width: 50, height: 40, sampling: sampling420}
	want := checksum(mustDecode(t, &d, p.encode(), Options{}))
	p.detail, p.script = 8, []pass{{-1, 0, 0, 0, 0}}
	if checksum(mustDecode(t, &d, p.encode(), Options{})) != want {
		t.Error("a file with only its DC scan differs from a file of flat blocks")
	}
}

func TestCutFilesAreCorruptForEveryWindow(t *testing.T) {
	var d Decoder
	for _, p := range []picture{
		{width: 24, height: 24}, {width: 24, height: 24, interval: 1}, {width: 24, height: 24, script: separateScans(3)},
		{width: 24, height: 24, script: progressiveScans(3)}, {width: 320, height: 200}, {width: 320, height: 200, interval: 100},
	} {
		p.sampling, p.detail = sampling420, 8
		data := p.encode()
		data = bytes.TrimSuffix(data[:len(data)-2], []byte{0})
		for size := len(data) - 1; size >= 0; size -= 1 + len(data)/2000*50 {
			_, err := decodeWindow(&d, data[:size], image.Rect(0, 0, 1, 1), Options{})
			if classOf(err) != fault.Corrupt || errors.Is(err, io.EOF) || d.Index() != nil {
				t.Fatalf("%d of %d bytes, %d scans, interval %d: got %v", size, len(data), len(p.script), p.interval, err)
			}
		}
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	good := picture{width: 16, height: 16, sampling: sampling420}
	// patched overwrites bytes at an offset from a marker's first appearance.
	patched := func(p picture, marker byte, offset int, with ...byte) []byte {
		data := p.encode()
		copy(data[bytes.Index(data, []byte{0xFF, marker})+offset:], with)
		return data
	}
	with := func(sampling []byte, script ...pass) picture {
		return picture{width: 16, height: 16, sampling: sampling, script: script}
	}
	progressive := with(sampling420, progressiveScans(3)...)
	for _, c := range []struct {
		data  []byte
		class fault.Class
		words string
	}{
		{nil, fault.Corrupt, "does not start"},
		{[]byte("<html>"), fault.Corrupt, "does not start"},
		{[]byte{0xFF, markerStart, 0xFF, markerEnd}, fault.Corrupt, "before any pixel"},
		{patched(good, markerExtended, 1, 0xC9), fault.Unsupported, "arithmetic"},
		{patched(good, markerExtended, 1, 0xC3), fault.Unsupported, "lossless"},
		{patched(good, markerExtended, 1, 0xC5), fault.Unsupported, "hierarchical"},
		{patched(good, markerExtended, 4, 12), fault.Unsupported, "12-bit"},
		{patched(good, markerExtended, 5, 0, 0), fault.Unsupported, "DNL"},
		{with([]byte{0x11, 0x11}).encode(), fault.Unsupported, "2 components"},
		{with([]byte{0x31, 0x21, 0x11}).encode(), fault.Unsupported, "fractional"},
		{with([]byte{0x22, 0x22, 0x22}).encode(), fault.Corrupt, "more than 10 blocks"},
		{patched(good, markerExtended, 1, 0xE5), fault.Corrupt, "no frame header"},
		{patched(good, markerQuant, 1, 0xE5), fault.Corrupt, "quantization"},
		{patched(good, markerHuffman, 5, 2, 0), fault.Corrupt, "Huffman"},
		{patched(good, markerScan, 5, 9), fault.Corrupt, "component"},
		{patched(progressive, markerScan, 12, 5), fault.Corrupt, "progressive"},
		{patched(good, markerExtended, 5, 0xFF, 0xFF, 0xFF, 0xFF), fault.Corrupt, "cut short"},
		{patched(progressive, markerProgress, 5, 0xFF, 0xFF, 0xFF, 0xFF), fault.Corrupt, "cut short"},
		{with(sampling420, slices.Repeat([]pass{{-1, 0, 0, 0, 0}}, maxScans+1)...).encode(), fault.OverLimit, "256 scans"},
	} {
		_, err := decodeWindow(new(Decoder), c.data, image.Rect(0, 0, 1, 1), Options{})
		if classOf(err) != c.class || !strings.Contains(err.Error(), c.words) {
			t.Errorf("got %v, want %s and %q", err, c.class, c.words)
		}
	}
}

func TestWrongCallsAreRefused(t *testing.T) {
	var d Decoder
	data, window := picture{width: 16, height: 16, sampling: sampling420}.encode(), image.Rect(0, 0, 16, 16)
	dst := new(pixel.Buffer).Image(16, 16, 3)
	if d.Decode(dst, window, Options{}) == nil || d.Survey() == nil {
		t.Error("decoded without a file")
	}
	mustDecode(t, &d, data, Options{})
	for name, err := range map[string]error{
		"a window outside":    d.Decode(dst, window.Add(image.Pt(1, 0)), Options{}),
		"an unreduced window": d.Decode(dst, window, Options{Reduce: 2}),
		"a reduction by 3":    d.Decode(dst, window, Options{Reduce: 3}),
		"an output too large": d.Decode(dst, window.Inset(1), Options{}),
	} {
		if err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestHeader(t *testing.T) {
	metadata := func(text string) []byte { return segmentOf(markerMetadata, []byte(text)...) }
	preamble := slices.Concat(metadata("other"), metadata("http://ns.adobe.com/xap/1.0/\x00<x/>"), metadata("Exif\x00\x00first"), metadata("Exif\x00\x00second"))
	header, err := new(Decoder).Open(picture{width: 30, height: 20, sampling: sampling420, preamble: preamble}.encode())
	if err != nil || header.Width != 30 || header.Height != 20 || string(header.Exif) != "first" || string(header.XMP) != "<x/>" {
		t.Errorf("got %+v, %v", header, err)
	}
}

func TestSpreadEqualsOneWorker(t *testing.T) {
	var d Decoder
	data := picture{width: 2000, height: 1200, sampling: sampling420, detail: 1}.encode()
	for _, reduce := range []int{1, 4} {
		whole := mustDecode(t, &d, data, Options{Reduce: reduce})
		window, used := image.Rect(3, 5, whole.Width, whole.Height-1), 0
		part, err := decodeWindow(&d, data, window, Options{Reduce: reduce, Spread: func(parts int, run func(int, *Decoder)) {
			used = parts
			spreadAtOnce(parts, run)
		}})
		if err != nil || used < 2 || checksum(part) != checksum(whole.Crop(window)) {
			t.Errorf("reduced by %d in %d parts: the pixels differ: %v", reduce, used, err)
		}
	}
}

func TestReducedPixelsAreMeansOfFullOnes(t *testing.T) {
	var d Decoder
	data := picture{width: 96, height: 64, sampling: []byte{0x11}, detail: 3}.encode()
	whole := mustDecode(t, &d, data, Options{})
	for _, reduce := range []int{2, 4, 8} {
		reduced := mustDecode(t, &d, data, Options{Reduce: reduce})
		for y := range reduced.Height {
			for x, got := range reduced.Row(0, y) {
				mean, clipped := 0.0, false
				for i := range reduce * reduce {
					value := whole.Row(0, y*reduce+i/reduce)[x*reduce+i%reduce]
					mean, clipped = mean+float64(value)/float64(reduce*reduce), clipped || value == 0 || value == 255
				}
				if !clipped && math.Abs(float64(got)-mean) > 1 {
					t.Fatalf("reduced by %d, the pixel at (%d, %d) is %d and the mean %.2f", reduce, x, y, got, mean)
				}
			}
		}
	}
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	var d Decoder
	window := image.Rect(40, 30, 300, 180)
	dst := new(pixel.Buffer).Image(window.Dx(), window.Dy(), 3)
	for _, script := range [][]pass{nil, progressiveScans(3)} {
		data := picture{width: 320, height: 200, sampling: sampling420, detail: 12, script: script}.encode()
		for _, index := range [][]byte{nil, surveyed(t, &d, data)} {
			allocations := testing.AllocsPerRun(3, func() {
				if _, err := d.Open(data); err != nil || d.Decode(dst, window, Options{Index: index}) != nil {
					t.Error("decoding failed")
				}
				d.Index()
			})
			if allocations > 0 {
				t.Errorf("%d scans, an index of %d bytes: %v allocations", len(script), len(index), allocations)
			}
		}
	}
}

func TestWorkingSetCoversWhatDecodeAllocates(t *testing.T) {
	for _, script := range [][]pass{nil, progressiveScans(3)} {
		data := picture{width: 4000, height: 64, sampling: sampling420, detail: 2, script: script}.encode()
		window := image.Rect(0, 0, 4000, 64)
		dst := new(pixel.Buffer).Image(window.Dx(), window.Dy(), 3)
		var d Decoder
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if _, err := d.Open(data); err != nil || d.Decode(dst, window, Options{}) != nil {
			t.Fatal("decoding failed")
		}
		runtime.ReadMemStats(&after)
		if used, estimate := int(after.TotalAlloc-before.TotalAlloc), d.WorkingSet(window); used > estimate*5/4 || used < estimate/2 {
			t.Errorf("%d scans: allocated %d bytes, and estimated %d", len(script), used, estimate)
		}
	}
}
