package kernel

import (
	"image"
	"math"
	"slices"
	"testing"

	"github.com/stoker-ml/stoker/internal/primitive"
)

func TestEraseAfterConvertingWritesTensorValues(t *testing.T) {
	var s Scratch
	for seed := range 100 {
		r := seeded(seed)
		size, channels := image.Pt(r.length(), r.length()), oneOf(r, 1, 3)
		store := newStore(oneOf(r, dtypes[1:]...), oneOf(r, layouts...), imagenetMean, imagenetStd)
		source, box, value := r.image(size.X, size.Y, channels), r.box(size), oneOf(r, nil, []float64{-0.3, 2, 700})
		var recipe primitive.Recipe
		recipe.Begin(size, false, true)
		recipe.Converted()
		recipe.Erase(box, value, 9)
		before, after := render(&s, source, nil, store), render(&s, source, recipe.Passes, store)
		for i := range size.X * size.Y * channels {
			want := element(before, store.DType, i)
			if at, channel := place(i, size, channels, store.Layout); at.In(box) && value != nil {
				want = float32(value[channel])
			} else if at.In(box) {
				want = primitive.Normal(9, (channel*box.Dy()+at.Y-box.Min.Y)*box.Dx()+at.X-box.Min.X)
			}
			if got := element(after, store.DType, i); primitive.FloatBits(got, store.DType) != primitive.FloatBits(want, store.DType) {
				t.Fatalf("seed %d: element %d is %g, want %g", seed, i, got, want)
			}
		}
	}
}

func TestRandomLevelsFollowTheirDistributions(t *testing.T) {
	size := image.Pt(200, 200)
	grey := seeded(0).image(size.X, size.Y, 3)
	paint(grey.Pix, 100)
	for name, c := range map[string]struct {
		add    func(*primitive.Recipe)
		atMost func(level float64) float64
	}{
		"noise": {
			func(r *primitive.Recipe) { r.Noise(0.1, 0.2, 1) },
			func(level float64) float64 { return math.Erfc((100+0.1*255-level-0.5)/(0.2*255*math.Sqrt2)) / 2 },
		},
		"erase": {
			func(r *primitive.Recipe) { r.Erase(image.Rectangle{Max: size}, nil, 1) },
			func(level float64) float64 { return (level + 1) / 256 },
		},
	} {
		var recipe primitive.Recipe
		recipe.Begin(size, false, true)
		c.add(&recipe)
		got := render(new(Scratch), grey, recipe.Passes, levels)
		if planes := slices.Collect(slices.Chunk(got, len(got)/3)); slices.Equal(planes[0], planes[1]) {
			t.Errorf("%s: two planes are the same", name)
		}
		slices.Sort(got)
		for level := range 255 {
			count, _ := slices.BinarySearch(got, byte(level+1))
			if share, want := float64(count)/float64(len(got)), c.atMost(float64(level)); math.Abs(share-want) > 0.005 {
				t.Fatalf("%s: %.4f of the levels are at most %d, want %.4f", name, share, level, want)
			}
		}
	}
}
