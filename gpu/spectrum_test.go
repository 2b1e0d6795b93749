//go:build linux && !nogpu

package gpu

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/spectral"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// randomSpectrogram describes one from a clip whose loudness may lie among the denormals.
func randomSpectrogram(t testing.TB, random *rand.Rand, size, samples int) (recipe spectral.Recipe) {
	stages, err := spectral.Factorize(spectral.Cosine(0, size, size))
	check(t, err)
	f := &spectral.Fourier{
		Size: size, Hop: size/3 + 1 + random.IntN(size/2), Margin: size / 2 * random.IntN(2), Stages: stages,
		Reflects: random.IntN(2) == 0, Magnitudes: random.IntN(2) == 0,
	}
	clip, loudness := new(tensor.Array), math.Pow(10, -float64(random.IntN(22)))
	clip.Reset(tensor.Float32, 1+random.IntN(2), f.Shortest()+random.IntN(samples))
	for i, values := 0, tensor.View[float32](clip.Data); i < len(values); i++ {
		values[i] = float32(loudness * random.NormFloat64())
	}
	recipe.Begin(clip)
	check(t, recipe.Add(spectral.Pass{Fourier: f}))
	for _, kind := range "mbdmm" {
		var pass spectral.Pass
		switch {
		case random.IntN(4) == 0 || kind == 'm' && len(recipe.Passes) == 1 && random.IntN(4) > 0:
			continue
		case kind == 'b':
			pass.Bank = spectral.Mel{Bands: 1 + random.IntN(2*size), High: 8000}.Bank(f.Bins(), 8000)
		case kind == 'd':
			pass.Decibels = &spectral.Decibels{Scale: 4.3, Floor: 1e-30, Range: []float32{15, float32(math.Inf(1))}[random.IntN(2)]}
		default:
			pass.Mask = spectral.Mask{InTime: random.IntN(2) == 0, Value: random.Float32()}
			pass.Mask.End = 1 + random.IntN(map[bool]int{true: recipe.Frames(), false: recipe.Bins()}[pass.Mask.InTime])
			pass.Mask.First = random.IntN(pass.Mask.End)
		}
		check(t, recipe.Add(pass))
	}
	return recipe
}

func TestSpectrogramsHaveTheBytesOfTheCPU(t *testing.T) {
	onAnyDriver(t, func() {
		trials, largest := 30, 60
		if onHardware() {
			trials, largest = 200, 1200
		}
		const slots, fill = 5, -7
		// So little memory that the threads must take several frames each.
		b := open(t, plan.BackendSpec{Stores: []*primitive.Store{nil}, Spectrograms: []int{1}, BatchSize: slots, Prefetch: 1, DeviceMemory: int64(largest) << 15})
		defer func() { check(t, b.Close()) }()
		random, rows := rand.New(rand.NewPCG(1, 0)), []int{0, 0, 2, 4}
		for range trials {
			a, err := b.Assemble(slots)
			check(t, err)
			var scratch spectral.Scratch
			made, padded := make([]tensor.Array, slots), tensor.Shape{2, 0, 0}
			for slot := range made {
				size := 2 + random.IntN(largest)
				recipe := randomSpectrogram(t, random, size, 30*size)
				a.(plan.Analyst).Analyze(&scratch, slot, 0, &recipe, fill)
				scratch.Run(&made[slot], &recipe)
				padded[1], padded[2] = max(padded[1], recipe.Bins()), max(padded[2], recipe.Frames())
			}
			want := make([]byte, len(rows)*padded.Elements()*4)
			for row, slot := range rows {
				tensor.Embed(want[row*len(want)/len(rows):][:len(want)/len(rows)], padded, made[slot].Data, made[slot].Shape, tensor.Bytes([]float32{fill}))
			}
			d, err := a.Finish(rows, []tensor.Tensor{{DType: tensor.Float32, Shape: slices.Concat([]int{len(rows)}, padded)}}, nil)
			check(t, err)
			check(t, verify(t, d, [][]byte{want}))
			d.Release(0)
		}
	})
}
