package jpeg

import (
	"bytes"
	"image"
	"math/rand/v2"
	"testing"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/testenv/guard"
)

const maxFuzzPixels = 1 << 18

// guarded is memory that ends at a page that may not be touched.
type guarded []byte

func (g guarded) last(size int) []byte { return g[len(g)-size:] }

// prover decodes with the input, the output and the buffers that assembly walks all ending at guard pages.
type prover struct {
	plain, decoder                Decoder
	input, output, stream, canvas guarded
}

func newProver(t testing.TB) *prover {
	const size = 64 << 20
	return &prover{input: guard.Bytes(t, size), output: guard.Bytes(t, size), stream: guard.Bytes(t, size), canvas: guard.Bytes(t, size)}
}

// check requires the same outcome from portable code on the whole image and from the fastest on windows, with and without an index.
func (p *prover) check(t *testing.T, data []byte, seed uint64) {
	data = append(p.input.last(len(data))[:0], data...)
	header, err := p.plain.Open(data)
	if err != nil || header.Width*header.Height > maxFuzzPixels {
		return
	}
	random := rand.New(rand.NewPCG(seed, 0))
	options := Options{Reduce: 1 << max(0, random.IntN(8)-4)}
	var whole pixel.Image
	var want error
	var index []byte
	portably(func() {
		whole, want = decodeWhole(&p.plain, data, options)
		index = bytes.Clone(p.plain.Index())
	})
	if err := p.plain.Survey(); (err == nil) != (want == nil) || !bytes.Equal(p.plain.Index(), index) {
		t.Fatalf("a survey gave %v and decoding %v, or their indexes differ", err, want)
	}

	for i := range 4 {
		window := randomWindow(random, whole.Width, whole.Height)
		if i == 3 {
			window, options.Index = image.Rect(0, 0, whole.Width, whole.Height), index
		}
		got, err := p.decode(data, window, options)
		if (err == nil) != (want == nil) || err != nil && classOf(err) == "" {
			t.Fatalf("the window %v gave %v and the whole %v", window, err, want)
		}
		if err == nil && checksum(got) != checksum(whole.Crop(window)) {
			t.Fatalf("the window %v differs, reduced by %d with an index of %d bytes", window, options.Reduce, len(options.Index))
		}
		if learned := p.decoder.Index(); learned != nil {
			options.Index = bytes.Clone(learned)
		}
	}
}

func (p *prover) decode(data []byte, window image.Rectangle, options Options) (pixel.Image, error) {
	_, _ = decodeWindow(&p.plain, data, window, options) // only to learn the buffers' sizes
	d := &p.decoder
	d.stream.bytes, d.painter.canvas.memory = p.stream.last(len(p.plain.stream.bytes)), p.canvas.last(len(p.plain.painter.canvas.memory))
	dst := pixel.Layout(p.output.last(pixel.Size(window.Dx(), window.Dy(), 3)), window.Dx(), window.Dy(), 3)
	dst.Pix = p.output.last(len(dst.Pix) - pixel.Slack)
	if _, err := d.Open(data); err != nil {
		return dst, err
	}
	return dst, d.Decode(dst, window, options)
}

func fuzzSeeds() (seeds [][]byte) {
	for _, p := range []picture{
		{width: 40, height: 30, sampling: sampling420, detail: 6, interval: 2},
		{width: 30, height: 20, sampling: []byte{0x22, 0x21, 0x12}, detail: 6, script: separateScans(3)},
		{width: 40, height: 40, sampling: sampling420, detail: 4, script: progressiveScans(3)},
		{width: 64, height: 32, sampling: []byte{0x11}, detail: 120, script: progressiveScans(1), interval: 11},
		{width: 20, height: 20, sampling: []byte{0x21, 0x11, 0x11, 0x21}, detail: 6, preamble: adobeSegment(2)},
		{width: 200, height: 48, sampling: sampling444, detail: 25, typical: true},
		{width: 240, height: 64, sampling: sampling420, detail: 25, interval: 35},
	} {
		seeds = append(seeds, p.encode())
	}
	return seeds
}

func FuzzDecode(f *testing.F) {
	for i, data := range fuzzSeeds() {
		f.Add(data, uint64(i))
	}
	f.Fuzz(newProver(f).check)
}

func TestDamagedFilesDecodeConsistently(t *testing.T) {
	p, random := newProver(t), rand.New(rand.NewPCG(3, 4))
	for _, seed := range fuzzSeeds() {
		for range 40 {
			data := bytes.Clone(seed)
			at := random.IntN(len(data) - 2)
			switch random.IntN(3) {
			case 0:
				data = append(data[:at], 0xFF, markerEnd)
			case 1:
				clear(data[at:min(at+300, len(data)-2)])
			default:
				for range 1 + random.IntN(8) {
					data[random.IntN(len(data))] = byte(random.Uint32())
				}
			}
			p.check(t, data, random.Uint64())
		}
	}
}
