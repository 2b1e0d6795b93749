package kernel

import (
	"math/rand/v2"
	"testing"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

var (
	filters = []primitive.Filter{primitive.Nearest, primitive.Bilinear, primitive.Bicubic, primitive.Lanczos}
	borders = []primitive.Border{primitive.Constant, primitive.Edge, primitive.Reflect, primitive.Symmetric}
	dtypes  = []tensor.DType{tensor.Uint8, tensor.Float32, tensor.Float16, tensor.BFloat16}
	layouts = []primitive.Layout{primitive.CHW, primitive.HWC}

	levels = newStore(tensor.Uint8, primitive.CHW, nil, nil)

	imagenetMean, imagenetStd = []float32{0.485, 0.456, 0.406}, []float32{0.229, 0.224, 0.225}
)

// random draws test cases.
type random struct{ *rand.Rand }

func seeded(seed int) random { return random{rand.New(rand.NewPCG(uint64(seed), 0))} }

func oneOf[T any](r random, choices ...T) T { return choices[r.IntN(len(choices))] }

// length favours the sizes at which kernels change course.
func (r random) length() int {
	return oneOf(r, 1+r.IntN(4), 1+r.IntN(40), 1+r.IntN(100), 32, 64)
}

// size is now and then long enough for a huge ratio.
func (r random) size() (width, height int) {
	switch r.IntN(10) {
	case 0:
		return 1 + r.IntN(3000), 1 + r.IntN(12)
	case 1:
		return 1 + r.IntN(12), 1 + r.IntN(3000)
	default:
		return r.length(), r.length()
	}
}

// noise fills memory, half the time with the extremes that make filters overshoot.
func (r random) noise(memory []byte) []byte {
	harsh := r.IntN(2) == 0
	for i := range memory {
		memory[i] = byte(r.Uint32())
		if harsh {
			memory[i] = -(memory[i] & 1)
		}
	}
	return memory
}

func (r random) image(width, height, channels int) pixel.Image {
	return pixel.Layout(r.noise(make([]byte, pixel.Size(width, height, channels))), width, height, channels)
}

// picture is an image whose levels often span only a part of their range.
func (r random) picture(channels int) pixel.Image {
	width, height := r.size()
	m := r.image(width, height, channels)
	darkest, span := r.part(256)
	if r.IntN(2) == 0 {
		for i, level := range m.Pix {
			m.Pix[i] = byte(darkest + int(level)*span>>8)
		}
	}
	return m
}

func (r random) between(least, most float64) float64 { return least + r.Float64()*(most-least) }

func (r random) part(length int) (from, span int) {
	from = r.IntN(length)
	return from, 1 + r.IntN(length-from)
}

func (r random) axis(length int, scales, pads bool) primitive.Axis {
	a := primitive.Axis{Span: length, Mirror: r.IntN(2) == 0}
	if r.IntN(2) == 0 {
		a.From, a.Span = r.part(length)
	}
	a.Scaled = a.Span
	if scales && r.IntN(8) > 0 {
		a.Scaled = r.length()
	}
	a.Length = a.Scaled
	if pads {
		a.Offset, a.Length = r.IntN(a.Scaled+20)-15, r.length()
	} else if r.IntN(3) == 0 {
		a.Offset, a.Length = r.part(a.Scaled)
	}
	return a
}

// passes draws up to three resamples that follow one another.
func (r random) passes(width, height int) []primitive.Pass {
	passes := make([]primitive.Pass, oneOf(r, 0, 1, 1, 1, 1, 2, 2, 3))
	for i := range passes {
		scales, pads := r.IntN(3) > 0, r.IntN(4) == 0
		passes[i].Resample = primitive.Resample{
			X: r.axis(width, scales, pads), Y: r.axis(height, scales, pads),
			Filter: oneOf(r, filters...), Border: oneOf(r, borders...),
		}
		r.noise(passes[i].Resample.Fill[:])
		width, height = passes[i].Size().X, passes[i].Size().Y
	}
	return passes
}

func (r random) store(channels int) *primitive.Store {
	dtype, layout := oneOf(r, dtypes...), oneOf(r, layouts...)
	if channels > 3 {
		dtype = tensor.Uint8
	}
	mean, std := make([]float32, channels), make([]float32, channels)
	for c := range mean {
		mean[c], std[c] = r.Float32(), (0.01+r.Float32())*oneOf[float32](r, 1, 1, 1, -1, 1e-5, 1e5)
	}
	return newStore(dtype, layout, mean, std)
}

func newStore(dtype tensor.DType, layout primitive.Layout, mean, std []float32) *primitive.Store {
	if dtype == tensor.Uint8 {
		return &primitive.Store{DType: dtype, Layout: layout}
	}
	return primitive.Normalize(dtype, layout, mean, std)
}

// tensorSize is the number of bytes that Render writes.
func tensorSize(source pixel.Image, passes []primitive.Pass, store *primitive.Store) int {
	if last := len(passes) - 1; last >= 0 {
		source.Width, source.Height = passes[last].Size().X, passes[last].Size().Y
	}
	return source.Width * source.Height * source.Channels * store.DType.Size()
}

func render(s *Scratch, source pixel.Image, passes []primitive.Pass, store *primitive.Store) []byte {
	dst := make([]byte, tensorSize(source, passes, store))
	s.Render(dst, source, passes, store)
	return dst
}

// fuse absorbs each resample into the one before it where it can.
func fuse(passes []primitive.Pass) (fused []primitive.Pass) {
	for _, pass := range passes {
		if len(fused) == 0 || !fused[len(fused)-1].Resample.Absorb(&pass.Resample) {
			fused = append(fused, pass)
		}
	}
	return fused
}

func requireSame(t *testing.T, got, want []byte, format string, args ...any) {
	t.Helper()
	if string(got) == string(want) {
		return
	}
	t.Errorf(format, args...)
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("byte %d of %d is %d, want %d", i, len(want), got[i], want[i])
		}
	}
	t.Fatalf("got %d bytes, want %d", len(got), len(want))
}
