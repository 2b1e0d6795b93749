//go:build linux && !nogpu

package gpu

import (
	"bytes"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stoker-ml/stoker/internal/kernel"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func TestBytesEqualTheCPUs(t *testing.T) {
	onAnyDriver(t, func() {
		rounds := 1
		if onHardware() && !testing.Short() {
			rounds = 20
		}
		for seed, planes := range []int{1, 3, 3, 3, 6, 1, 3, 6} {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			b := open(t, plan.BackendSpec{Stores: append(everyStore(random, planes), nil), BatchSize: 8, Prefetch: 3})
			if seed > 4 {
				b.maxScratch = 40_000 // a few images at a time, and some not at all
			}
			for range rounds {
				var finished []func()
				for range b.spec.Prefetch {
					d, want := randomBatch(t, random, b, planes)
					finished = append(finished, func() { check(t, verify(t, d, want)); d.Release(0) })
				}
				for _, finish := range finished {
					finish()
				}
			}
			if held := b.outputs.scratch; held == 0 || held > streamWorkers*b.maxScratch {
				t.Errorf("%d stream workers hold %d bytes of scratch memory, with a limit of %d each", streamWorkers, held, b.maxScratch)
			}
			check(t, b.Close())
		}
	})
}

func everyStore(random *rand.Rand, planes int) (stores []*primitive.Store) {
	for _, layout := range []primitive.Layout{primitive.CHW, primitive.HWC} {
		stores = append(stores, &primitive.Store{DType: tensor.Uint8, Layout: layout})
		if planes <= 3 {
			for _, dtype := range []tensor.DType{tensor.Float16, tensor.BFloat16, tensor.Float32} {
				stores = append(stores, primitive.Normalize(dtype, layout, imagenetMean[:planes], imagenetStd[:planes]))
			}
		}
	}
	for _, store := range stores {
		store.Views = oneOf(random, 0, 1, 1, 3)
		if store.Ragged = store.Views <= 1 && planes <= 3 && random.IntN(3) == 0; store.Ragged {
			store.Padding = random.Uint32() >> (34 - 8*store.DType.Size()) // finite in every type
		}
	}
	return stores
}

// sketch is one output of a batch, and what the CPU makes of it.
type sketch struct {
	store  *primitive.Store
	size   image.Point
	planes int
	// plain images take a single resample with few taps.
	plain bool
	slots [][]byte
}

// draw adds an image to a slot, padded to the output's size.
func (s *sketch) draw(scratch *kernel.Scratch, slot int, source pixel.Image, passes []primitive.Pass) {
	size, element := passes[len(passes)-1].Size(), s.store.DType.Size()
	dense := make([]byte, area(size)*s.planes*element)
	scratch.Render(dense, source, passes, s.store)
	padded := bytes.Repeat(tensor.Bytes([]uint32{s.store.Padding})[:element], area(s.size)*s.planes)
	if s.store.Layout == primitive.HWC {
		element *= s.planes
	}
	for i, line := range slices.Collect(slices.Chunk(dense, size.X*element)) {
		copy(padded[(i/size.Y*s.size.Y+i%size.Y)*s.size.X*element:], line)
	}
	s.slots[slot] = append(s.slots[slot], padded...)
}

// finish returns the output's tensor and its bytes.
func (s *sketch) finish(rows []int, mixes []primitive.Mix) (t tensor.Tensor, want []byte) {
	for _, slot := range rows {
		want = append(want, s.slots[slot]...)
	}
	for i := range mixes {
		new(kernel.Scratch).Mix(want, s.size, s.planes, s.store, &mixes[i], 0, 1)
	}
	t = tensor.Tensor{DType: s.store.DType, Shape: tensor.Shape{len(rows)}}
	if s.store.Views > 1 {
		t.Shape = append(t.Shape, s.store.Views)
	}
	switch {
	case s.planes == 1 && t.DType == tensor.Uint8:
		t.Shape = append(t.Shape, s.size.Y, s.size.X)
	case s.store.Layout == primitive.CHW:
		t.Shape = append(t.Shape, s.planes, s.size.Y, s.size.X)
	case s.planes == 6:
		t.DType, t.Shape = tensor.Uint16, append(t.Shape, s.size.Y, s.size.X, 3)
	default:
		t.Shape = append(t.Shape, s.size.Y, s.size.X, s.planes)
	}
	return t, want
}

// randomBatch fills slots side by side, abandons or repeats some, and returns what the CPU makes of the same.
func randomBatch(t *testing.T, random *rand.Rand, b *backend, planes int) (plan.Delivery, [][]byte) {
	slots := 1 + random.IntN(b.spec.BatchSize)
	var sketches []*sketch
	for _, store := range b.spec.Stores[:len(b.spec.Stores)-1] {
		sketches = append(sketches, &sketch{store, randomSize(random), planes, random.IntN(4) == 0, make([][]byte, slots)})
	}
	a, err := b.Assemble(slots)
	check(t, err)
	var workers sync.WaitGroup
	for slot := range slots {
		random := rand.New(rand.NewPCG(random.Uint64(), 0))
		workers.Go(func() { randomSample(random, a, slot, sketches) })
	}
	workers.Wait()

	rows := slices.DeleteFunc(ascending(slots), func(slot int) bool { return sketches[0].slots[slot] == nil })
	if len(rows) == slots {
		rows = append(rows, 0, slots-1)
	}
	count := len(b.spec.Stores)
	outputs, mixes, want := make([]tensor.Tensor, count), make([][]primitive.Mix, count), make([][]byte, count)
	for i, s := range sketches {
		for s.store.Table != nil && s.store.Views <= 1 && len(rows) > 0 && random.IntN(2) == 0 {
			mixes[i] = append(mixes[i], randomMix(random, len(rows), s.size))
		}
		outputs[i], want[i] = s.finish(rows, mixes[i])
	}
	labels := make([]int64, len(rows))
	for i := range labels {
		labels[i] = random.Int64()
	}
	outputs[count-1] = tensor.Tensor{DType: tensor.Int64, Shape: tensor.Shape{len(rows)}, Data: tensor.Bytes(labels)}
	want[count-1] = slices.Clone(tensor.Bytes(labels))
	d, err := a.Finish(rows, outputs, mixes)
	check(t, err)
	clear(labels)
	return d, want
}

// randomSample renders every image of a slot from one canvas, unless the sample turns out to be bad.
func randomSample(random *rand.Rand, a plan.Assembly, slot int, sketches []*sketch) {
	var own pixel.Buffer
	var scratch kernel.Scratch
	whole, planes := image.Pt(1+random.IntN(90), 1+random.IntN(90)), sketches[0].planes
	source := own.Image(whole.X, whole.Y, planes)
	if random.IntN(4) > 0 {
		source = a.Canvas(&own, whole.X, whole.Y, planes)
	}
	defer func() { fill(random, own.Image(whole.X, whole.Y, planes)) }()
	fill(random, source)
	if random.IntN(8) == 0 {
		return
	}
	for output, s := range sketches {
		for view := range viewsOf(s.store) {
			window, size := source, s.size
			if s.store.Ragged {
				size = randomBox(random, size).Max
			}
			passes := randomRecipe(random, whole, size, planes, s.store)
			if s.plain {
				passes = []primitive.Pass{{Resample: randomResample(random, whole, size)}}
				passes[0].Resample.Filter = oneOf(random, primitive.Nearest, primitive.Bilinear)
			}
			if reach := passes[0].Resample.Reach(); random.IntN(2) == 0 {
				window = source.Crop(reach)
				passes[0].Resample.Rebase(reach.Min)
			}
			s.draw(&scratch, slot, window, passes)
			a.Render(&scratch, slot*viewsOf(s.store)+view, output, window, passes)
		}
	}
}

// compare takes images of one size through the device as one batch.
func compare(t *testing.T, store *primitive.Store, sources []pixel.Image, recipes [][]primitive.Pass, mixes ...primitive.Mix) {
	t.Helper()
	b := open(t, plan.BackendSpec{Stores: []*primitive.Store{store}, BatchSize: len(recipes), Prefetch: 1})
	a, err := b.Assemble(len(recipes))
	check(t, err)
	var scratch kernel.Scratch
	s := sketch{store: store, size: recipes[0][0].Size(), planes: 3, slots: make([][]byte, len(recipes))}
	for slot, passes := range recipes {
		s.draw(&scratch, slot, sources[slot%len(sources)], passes)
		a.Render(&scratch, slot, 0, sources[slot%len(sources)], passes)
	}
	output, want := s.finish(ascending(len(recipes)), mixes)
	d, err := a.Finish(ascending(len(recipes)), []tensor.Tensor{output}, [][]primitive.Mix{mixes})
	check(t, err)
	check(t, verify(t, d, [][]byte{want}))
	d.Release(0)
	check(t, b.Close())
}

// On hardware this takes every colour, and otherwise a spread of them.
func TestColoursEqualTheCPUs(t *testing.T) {
	onAnyDriver(t, func() {
		blues := 2
		if onHardware() && !testing.Short() {
			blues = 256
		}
		var sources []pixel.Image
		var recipes [][]primitive.Pass
		for blue := range blues {
			m := new(pixel.Buffer).Image(256, 256, 3)
			for i := range 256 * 256 {
				m.Row(0, i/256)[i%256], m.Row(1, i/256)[i%256], m.Row(2, i/256)[i%256] = uint8(i), uint8(i/256), uint8(i*7+blue)
			}
			var r primitive.Recipe
			r.Begin(image.Pt(256, 256), false, true)
			r.Hue(float64(blue%100-50) / 100)
			sources, recipes = append(sources, m), append(recipes, r.Passes)
		}
		compare(t, &primitive.Store{DType: tensor.Uint8, Layout: primitive.CHW}, sources, recipes)
	})
}

// The planes hold denormals of float32, denormals of float16, and values that overflow float16.
func TestMixesRoundAsTheCPUDoes(t *testing.T) {
	onAnyDriver(t, func() {
		random := rand.New(rand.NewPCG(1, 0))
		sources := []pixel.Image{fill(random, new(pixel.Buffer).Image(64, 64, 3)), fill(random, new(pixel.Buffer).Image(64, 64, 3))}
		for _, dtype := range []tensor.DType{tensor.Float16, tensor.BFloat16, tensor.Float32} {
			store := primitive.Normalize(dtype, primitive.CHW, []float32{0.5, 0.5, 0}, []float32{math.MaxFloat32 / 8, 5e3, 1e-5})
			for _, weight := range []float32{0.5, 0.25, 0.3} { // the first two make ties
				compare(t, store, sources, [][]primitive.Pass{shrink(64, 64), shrink(64, 64)}, primitive.Mix{Partners: []int{1, 0}, Blends: true, Weight: weight})
			}
		}
	})
}
