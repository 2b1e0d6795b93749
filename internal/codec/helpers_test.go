package codec

import (
	"bytes"
	"errors"
	"image"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/pixel"
)

var modes = []Mode{RGB, Gray, RGB16, Indices}

func newRandom() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func randomBytes(random *rand.Rand, n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}

func randomWindow(random *rand.Rand, size image.Point) image.Rectangle {
	x, y := random.IntN(size.X), random.IntN(size.Y)
	return image.Rect(x, y, x+1+random.IntN(size.X-x), y+1+random.IntN(size.Y-y))
}

func decodeWindow(d *Decoder, window image.Rectangle) (pixel.Image, error) {
	dst := new(pixel.Buffer).Image(window.Dx(), window.Dy(), d.mode.Channels())
	return dst, d.Decode(dst, window, Options{})
}

func decodeWhole(d *Decoder, data []byte, mode Mode) (pixel.Image, error) {
	size, err := d.Open(data, mode, true)
	if err != nil {
		return pixel.Image{}, err
	}
	return decodeWindow(d, image.Rectangle{Max: size})
}

func mustDecode(t testing.TB, d *Decoder, data []byte, mode Mode) pixel.Image {
	t.Helper()
	whole, err := decodeWhole(d, data, mode)
	if err != nil {
		t.Fatalf("mode %d: %v", mode, err)
	}
	return whole
}

// packed returns the planes without padding.
func packed(m pixel.Image) []byte {
	planes := make([]byte, 0, m.Channels*m.Height*m.Width)
	for channel := range m.Channels {
		for y := range m.Height {
			planes = append(planes, m.Row(channel, y)...)
		}
	}
	return planes
}

// checkWindows requires random windows of the open file to equal those parts of the whole.
func checkWindows(t testing.TB, d *Decoder, whole pixel.Image, random *rand.Rand, count int) {
	t.Helper()
	for range count {
		window := randomWindow(random, image.Pt(whole.Width, whole.Height))
		part, err := decodeWindow(d, window)
		if err != nil || !bytes.Equal(packed(part), packed(whole.Crop(window))) {
			t.Fatalf("mode %d: the window %v differs from the whole image (error: %v)", d.mode, window, err)
		}
	}
}

func checkBadSample(t testing.TB, err error, class fault.Class, words string) {
	t.Helper()
	bad, ok := errors.AsType[*fault.SampleError](err)
	if !ok || bad.Class != class || !strings.Contains(bad.Detail, words) || errors.Is(err, io.EOF) {
		t.Errorf("got the error %v, want class %s and the words %q", err, class, words)
	}
}
