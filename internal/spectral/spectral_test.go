package spectral

import (
	"bytes"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/stoker-ml/stoker/internal/tensor"
)

func noise(random *rand.Rand, shape ...int) *tensor.Array {
	array := new(tensor.Array)
	array.Reset(tensor.Float32, shape...)
	for i, values := 0, tensor.View[float32](array.Data); i < len(values); i++ {
		values[i] = float32(random.NormFloat64())
	}
	return array
}

func newFourier(t testing.TB, window []float64, hop, margin int, reflects bool) *Fourier {
	stages, err := Factorize(window)
	if err != nil {
		t.Fatal(err)
	}
	return &Fourier{Size: len(window), Hop: hop, Margin: margin, Reflects: reflects, Stages: stages}
}

func run(t testing.TB, source *tensor.Array, passes ...Pass) *tensor.Array {
	var recipe Recipe
	recipe.Begin(source)
	for _, pass := range passes {
		if err := recipe.Add(pass); err != nil {
			t.Fatal(err)
		}
	}
	out := new(tensor.Array)
	new(Scratch).Run(out, &recipe)
	return out
}

func TestPowerIsThatOfThePlainTransform(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, size := range []int{2, 3, 4, 6, 8, 15, 17, 32, 49, 60, 98, 100, 128} {
		window, margin, reflects := Cosine(0.08, size, size), size/2*random.IntN(2), random.IntN(2) == 0
		f := newFourier(t, window, 1+random.IntN(2*size), margin, reflects)
		clip := noise(random, f.Shortest()+random.IntN(2)*random.IntN(70*f.Hop))
		samples, got := tensor.View[float32](clip.Data), run(t, clip, Pass{Fourier: f})
		for i, power := range tensor.View[float32](got.Data) {
			bin, frame, sum := i/got.Shape[1], i%got.Shape[1], 0i
			for n, weight := range window {
				at := frame*f.Hop - margin + n
				if reflects {
					at = min(max(at, -at), 2*(len(samples)-1)-at)
				}
				if 0 <= at && at < len(samples) {
					sum += cmplx.Rect(weight*float64(samples[at]), -2*math.Pi*float64(bin*n)/float64(size))
				}
			}
			if want := cmplx.Abs(sum); math.Abs(math.Sqrt(float64(power))-want) > 1e-5 {
				t.Fatalf("size %d, bin %d of frame %d has the magnitude %v, not %v", size, bin, frame, math.Sqrt(float64(power)), want)
			}
		}
	}
}

func TestDecibelsAreAccurateAndKeepNaN(t *testing.T) {
	values := []float32{float32(math.NaN()), float32(math.Inf(1)), -1, 0}
	for value := 1e-30; value < 1e30; value *= 1.37 {
		values = append(values, float32(value))
	}
	source := &tensor.Array{DType: tensor.Float32, Shape: tensor.Shape{1, len(values)}, Data: tensor.Bytes(values)}
	for i, got := range tensor.View[float32](run(t, source, Pass{Decibels: &Decibels{Scale: 10 / math.Ln10, Floor: 1e-20, Range: 450}}).Data) {
		want := max(10*math.Log10(max(float64(values[i]), 1e-20)), 10*math.Log10(float64(values[len(values)-1]))-450)
		if i < 2 != math.IsNaN(float64(got)) || math.Abs(float64(got)-want) > 1e-4 {
			t.Fatalf("%v gives %v, not %v", values[i], got, want)
		}
	}
}

// sampleWork uses every kernel, on sizes that leave each a remainder.
func sampleWork(t *testing.T) (all []byte) {
	random := rand.New(rand.NewPCG(2, 0))
	for trial := range 40 {
		size := 2 + random.IntN(130)
		f := newFourier(t, Cosine(0, size, size), 1+random.IntN(size), size/2, true)
		f.Magnitudes = trial%2 == 0
		clip := noise(random, 1+trial%3, size+random.IntN(50*f.Hop))
		transform, bank := Pass{Fourier: f}, Pass{Bank: Mel{Bands: 1 + random.IntN(90), High: 8000}.Bank(f.Bins(), 8000)}
		decibels := Pass{Decibels: &Decibels{Scale: 4, Floor: 1e-3, Range: 12}}
		fused := run(t, clip, transform, bank, decibels)
		if apart := run(t, run(t, clip, transform), bank, decibels); !bytes.Equal(fused.Data, apart.Data) {
			t.Fatalf("trial %d: fusing changes the bytes", trial)
		}
		from, to := 1+random.IntN(200), 1+random.IntN(200)
		resampler, err := NewResampler(from, to, 6, 0.99)
		if err != nil {
			t.Fatal(err)
		}
		resampled := make([]float32, Resampled(len(clip.Data)/4, from, to))
		resampler.Run(resampled, tensor.View[float32](clip.Data))
		all = append(append(all, fused.Data...), tensor.Bytes(resampled)...)
	}
	return all
}

func TestKernelsEqualThePortableOnes(t *testing.T) {
	fastest := sampleWork(t)
	a, b, c, d, e := multiply, transpose, power, toDecibels, raise
	defer func() { multiply, transpose, power, toDecibels, raise = a, b, c, d, e }()
	multiply, transpose, power, toDecibels, raise = multiplyPortable, transposePortable, powerPortable, toDecibelsPortable, raisePortable
	if !bytes.Equal(fastest, sampleWork(t)) {
		t.Error("the bytes differ")
	}
}

func BenchmarkLogMel(b *testing.B) {
	for _, size := range []int{400, 512, 2048} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			f := newFourier(b, Cosine(0, size, size), size*2/5, size/2, true)
			recipe := Recipe{Source: noise(rand.New(rand.NewPCG(3, 0)), 160_000), Passes: []Pass{
				{Fourier: f}, {Bank: Mel{Bands: 80, High: 8000}.Bank(f.Bins(), 8000)}, {Decibels: &Decibels{Scale: 4, Floor: 1e-10, Range: 80}},
			}}
			var scratch Scratch
			for out := new(tensor.Array); b.Loop(); {
				scratch.Run(out, &recipe)
			}
		})
	}
}

func BenchmarkResample(b *testing.B) {
	for _, from := range []int{8000, 44_100, 48_000} {
		b.Run(fmt.Sprint(from), func(b *testing.B) {
			resampler, _ := NewResampler(from, 16_000, 6, 0.99)
			clip, out := tensor.View[float32](noise(rand.New(rand.NewPCG(4, 0)), 10*from).Data), make([]float32, 160_000)
			for b.Loop() {
				resampler.Run(out, clip)
			}
		})
	}
}
