//go:build linux && !nogpu

package gpu

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stoker-ml/stoker/internal/kernel"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// workload is a training recipe, with one decoded window for each sample.
type workload struct {
	window       image.Point
	sides, views []int // for each output
	mixes        bool
	// draw completes the recipe for an image of an output.
	draw func(random *rand.Rand, r *primitive.Recipe, size image.Point)
}

func resizing(window int, filter primitive.Filter) workload {
	return workload{image.Pt(window, window), []int{224}, []int{1}, false, func(_ *rand.Rand, r *primitive.Recipe, size image.Point) {
		r.Resize(size, filter)
	}}
}

var randAugment = workload{image.Pt(290, 290), []int{224}, []int{1}, true, func(random *rand.Rand, r *primitive.Recipe, size image.Point) {
	r.Resize(size, primitive.Bilinear)
	turn := func() { r.Warp([9]float64{0.98, -0.16, 20, 0.16, 0.98, -16, 0, 0, 1}, size, primitive.Bilinear, nil) }
	shift := func() { r.Warp([9]float64{1, 0, 30, 0, 1, 0, 0, 0, 1}, size, primitive.Bilinear, nil) }
	lookup := func() { r.Brightness(1.27) }
	for range 2 {
		oneOf(random, func() {}, turn, turn, turn, shift, shift, lookup, lookup, lookup, r.Autocontrast, r.Equalize,
			func() { r.Saturation(1.27) }, func() { r.Contrast(1.27) }, func() { r.Sharpness(1.27) })()
	}
	if r.Converted(); random.IntN(4) == 0 {
		r.Erase(image.Rect(50, 60, 150, 150), nil, random.Uint64())
	}
}}

var dino = workload{image.Pt(500, 375), []int{224, 96}, []int{2, 8}, false, func(random *rand.Rand, r *primitive.Recipe, size image.Point) {
	share := between(random, 0.05, 0.4)
	if size.X == 224 {
		share = between(random, 0.4, 1)
	}
	whole := r.Size()
	part := image.Pt(int(float64(whole.X)*math.Sqrt(share)), int(float64(whole.Y)*math.Sqrt(share)))
	r.Crop(image.Rectangle{Max: part}.Add(image.Pt(random.IntN(whole.X-part.X+1), random.IntN(whole.Y-part.Y+1))))
	r.Resize(size, primitive.Bicubic)
	r.Flip(random.IntN(2) == 0, false)
	if random.IntN(5) > 0 {
		for _, i := range random.Perm(4) {
			[]func(float64){r.Brightness, r.Contrast, r.Saturation, func(f float64) { r.Hue((f - 1) / 4) }}[i](between(random, 0.6, 1.4))
		}
	}
	if random.IntN(5) == 0 {
		r.Grayscale()
	}
	if sigma := between(random, 0.1, 2); random.IntN(2) == 0 {
		r.Blur(image.Pt(23, 23), sigma, sigma)
	}
	if size.X == 224 && random.IntN(10) == 0 {
		r.Brightness(0.5) // a lookup, as solarizing is
	}
}}

// feeder stands in for the CPU workers, with recipes that are drawn beforehand. A copy takes the place of decoding.
type feeder struct {
	spec    plan.BackendSpec
	window  pixel.Image
	recipes [][][]primitive.Pass // for each image of each output
	outputs []tensor.Tensor
	mixes   [][]primitive.Mix
}

func (w workload) feeder(slots int) *feeder {
	random := rand.New(rand.NewPCG(1, 0))
	f := &feeder{spec: plan.BackendSpec{BatchSize: slots, Prefetch: 4}, window: fill(random, new(pixel.Buffer).Image(w.window.X, w.window.Y, 3))}
	for output, side := range w.sides {
		store, recipes := classifier(slots).Stores[0], make([][]primitive.Pass, slots*w.views[output])
		store.Views = w.views[output]
		for i := range recipes {
			var r primitive.Recipe
			r.Begin(w.window, false, true)
			w.draw(random, &r, image.Pt(side, side))
			recipes[i] = r.Passes
		}
		var mixes []primitive.Mix
		if w.mixes {
			mixes = []primitive.Mix{{Partners: append(ascending(slots)[1:], 0), Blends: true, Weight: 0.3}}
		}
		f.spec.Stores, f.recipes, f.mixes = append(f.spec.Stores, store), append(f.recipes, recipes), append(f.mixes, mixes)
		f.outputs = append(f.outputs, tensor.Tensor{DType: tensor.Float32, Shape: tensor.Shape{slots, store.Views, 3, side, side}})
	}
	return f
}

// desk is the memory of one CPU worker.
type desk struct {
	own     pixel.Buffer
	scratch kernel.Scratch
}

func (f *feeder) feed(d *desk, a plan.Assembly, slot int) {
	canvas := a.Canvas(&d.own, f.window.Width, f.window.Height, 3)
	copy(canvas.Pix, f.window.Pix)
	for output, store := range f.spec.Stores {
		for i := slot * store.Views; i < (slot+1)*store.Views; i++ {
			a.Render(&d.scratch, i, output, canvas, f.recipes[output][i])
		}
	}
}

// assemble feeds a whole batch. Earlier ones have grown the staging, as they would have in a run.
func (f *feeder) assemble(t testing.TB, b *backend) (a *assembly) {
	for round := range 3 {
		if round > 0 {
			check(t, b.context.Do(a.staging.gather))
			a.Discard()
		}
		assembled, err := b.Assemble(f.spec.BatchSize)
		check(t, err)
		a = assembled.(*assembly)
		for slot := range f.spec.BatchSize {
			f.feed(new(desk), a, slot)
		}
	}
	return a
}

func TestWorkloadsEqualTheCPUs(t *testing.T) {
	onAnyDriver(t, func() {
		for _, w := range []workload{resizing(290, primitive.Bicubic), randAugment, dino} {
			f, slots := w.feeder(2), 2
			if onHardware() {
				f, slots = w.feeder(64), 64
			}
			var want [][]byte
			var scratch kernel.Scratch
			for output, store := range f.spec.Stores {
				s := sketch{store: store, size: image.Pt(w.sides[output], w.sides[output]), planes: 3, slots: make([][]byte, slots)}
				for i, passes := range f.recipes[output] {
					s.draw(&scratch, i/store.Views, f.window, passes)
				}
				_, bytes := s.finish(ascending(slots), f.mixes[output])
				want = append(want, bytes)
			}
			b := open(t, f.spec)
			d, err := f.assemble(t, b).Finish(ascending(slots), f.outputs, f.mixes)
			check(t, err)
			check(t, verify(t, d, want))
			d.Release(0)
			check(t, b.Close())
		}
	})
}

func TestWorkloadsCostTheHostLittle(t *testing.T) {
	simulated(t, func() {
		const slots, mostLaunches = 32, 10
		for _, w := range []workload{randAugment, dino} {
			f := w.feeder(slots)
			b := open(t, f.spec)
			a := f.assemble(t, b)
			check(t, a.stageOutputs(ascending(slots), f.outputs, f.mixes))
			if windows := slots * len(f.window.Pix); a.staging.size() > windows*5/4 {
				t.Errorf("%d bytes are staged for %d of windows", a.staging.size(), windows)
			}
			for output, r := range a.recipes {
				if len(r.launches) > mostLaunches {
					t.Errorf("an output takes %d launches", len(r.launches))
				}
				for _, p := range a.programs[output] {
					if p.steps[0].work != resampleRows {
						t.Fatal("the CPU resampled an image")
					}
				}
			}
			var d desk
			if n := testing.AllocsPerRun(1, func() {
				a.reset(b, slots)
				for slot := range slots {
					f.feed(&d, a, slot)
				}
				check(t, a.stageOutputs(ascending(slots), f.outputs, f.mixes))
			}); n > 1 {
				t.Errorf("a batch makes %v allocations", n)
			}
			a.Discard()
			check(t, b.Close())
		}
	})
}

func TestHugeImagesStayOffTheBus(t *testing.T) {
	simulated(t, func() {
		f := workload{image.Pt(400, 400), []int{32}, []int{1}, false, func(_ *rand.Rand, r *primitive.Recipe, size image.Point) {
			r.Brightness(1.2)
			r.Resize(size, primitive.Bilinear)
			r.Equalize()
		}}.feeder(1)
		b := open(t, f.spec)
		a := f.assemble(t, b)
		if first := a.programs[0][0].steps[0]; first.work != equalize || a.staging.size() > 2*pixel.Size(32, 32, 3) {
			t.Errorf("%d bytes are staged, and the device starts with %+v", a.staging.size(), first)
		}
		a.Discard()
		check(t, b.Close())
	})
}
