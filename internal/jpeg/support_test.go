package jpeg

import (
	"bytes"
	"errors"
	"hash/crc32"
	"image"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/sizing"
	"github.com/stoker-ml/stoker/internal/testenv"
)

type file struct {
	path string
	data []byte
}

// readJPEGs returns the files under root that start as a JPEG does.
func readJPEGs(t testing.TB, root string) (files []file) {
	t.Helper()
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if bytes.HasPrefix(data, []byte{0xFF, markerStart}) {
			files = append(files, file{path, data})
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("no JPEG files under %s: %v", root, err)
	}
	return files
}

// pillowSums returns the checksum of Pillow's pixels for each file, or "-" where Pillow fails.
func pillowSums(t *testing.T, files []file) []string {
	t.Helper()
	var paths strings.Builder
	for _, f := range files {
		paths.WriteString(f.path + "\n")
	}
	command := testenv.Python(t, "testdata/pillow.py")
	command.Stdin = strings.NewReader(paths.String())
	out, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Fields(string(out))
}

func checksum(m pixel.Image) string {
	var sum uint32
	for c := range m.Channels {
		for y := range m.Height {
			sum = crc32.Update(sum, crc32.IEEETable, m.Row(c, y))
		}
	}
	return strconv.FormatUint(uint64(sum), 10)
}

func randomWindow(random *rand.Rand, width, height int) image.Rectangle {
	r := image.Rect(random.IntN(width), random.IntN(height), random.IntN(width), random.IntN(height))
	r.Max = r.Max.Add(image.Pt(1, 1))
	return r
}

func decodeWindow(d *Decoder, data []byte, window image.Rectangle, options Options) (pixel.Image, error) {
	if _, err := d.Open(data); err != nil {
		return pixel.Image{}, err
	}
	dst := new(pixel.Buffer).Image(window.Dx(), window.Dy(), 3)
	return dst, d.Decode(dst, window, options)
}

func decodeWhole(d *Decoder, data []byte, options Options) (pixel.Image, error) {
	header, err := d.Open(data)
	if err != nil {
		return pixel.Image{}, err
	}
	reduce := max(options.Reduce, 1)
	return decodeWindow(d, data, image.Rect(0, 0, sizing.CeilDiv(header.Width, reduce), sizing.CeilDiv(header.Height, reduce)), options)
}

func mustDecode(t *testing.T, d *Decoder, data []byte, options Options) pixel.Image {
	t.Helper()
	whole, err := decodeWhole(d, data, options)
	if err != nil {
		t.Fatal(err)
	}
	return whole
}

// checkWindows compares random windows with the whole image, each with the index that the ones before it left.
func checkWindows(t *testing.T, d *Decoder, f file, whole pixel.Image, reduce, count int) {
	t.Helper()
	random := rand.New(rand.NewPCG(uint64(len(f.data)), 0))
	options := Options{Reduce: reduce}
	for range count {
		window := randomWindow(random, whole.Width, whole.Height)
		part, err := decodeWindow(d, f.data, window, options)
		if err != nil || checksum(part) != checksum(whole.Crop(window)) {
			t.Fatalf("%s reduced by %d: the window %v differs from the whole, with an index of %d bytes: %v", f.path, reduce, window, len(options.Index), err)
		}
		if index := d.Index(); index != nil {
			options.Index = bytes.Clone(index)
		}
	}
}

// portably runs f without assembly.
func portably(f func()) {
	defer func(was bool) { useAVX2 = was }(useAVX2)
	useAVX2 = false
	f()
}

// spreadAtOnce runs every part on a goroutine of its own.
func spreadAtOnce(parts int, run func(int, *Decoder)) {
	var group sync.WaitGroup
	for part := range parts {
		group.Go(func() { run(part, new(Decoder)) })
	}
	group.Wait()
}

func classOf(err error) fault.Class {
	if sample, ok := errors.AsType[*fault.SampleError](err); ok {
		return sample.Class
	}
	return ""
}
