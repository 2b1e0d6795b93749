package kernel

import (
	"bytes"
	"image"
	"testing"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// benchmark renders a changing pass into each place of a batch in turn.
func benchmark(b *testing.B, source pixel.Image, store *primitive.Store, draw func(random) primitive.Resample) {
	const batchSize = 64
	r, passes := seeded(0), make([]primitive.Pass, 1024)
	for i := range passes {
		passes[i].Resample = draw(r)
	}
	size := tensorSize(source, passes, store)
	batch := r.noise(make([]byte, batchSize*size))
	var s Scratch
	for i := 0; b.Loop(); i++ {
		s.Render(batch[i%batchSize*size:][:size], source, passes[i%len(passes):][:1], store)
	}
}

// windows draws crops with sides in a range, resized to 224 and mirrored half the time.
func windows(least, most int, filter primitive.Filter) func(random) primitive.Resample {
	return func(r random) primitive.Resample {
		return primitive.Resample{
			X:      primitive.Axis{Span: least + r.IntN(most-least+1), Scaled: 224, Length: 224, Mirror: r.IntN(2) == 0},
			Y:      primitive.Axis{Span: least + r.IntN(most-least+1), Scaled: 224, Length: 224},
			Filter: filter,
		}
	}
}

func BenchmarkRender(b *testing.B) {
	photo := seeded(0).image(500, 500, 3)
	floats := newStore(tensor.Float32, primitive.CHW, imagenetMean, imagenetStd)
	for _, dtype := range dtypes {
		for _, layout := range layouts {
			b.Run("train/"+string(dtype)+"/"+string(layout), func(b *testing.B) {
				benchmark(b, photo, newStore(dtype, layout, imagenetMean, imagenetStd), windows(140, 440, primitive.Bilinear))
			})
		}
	}
	b.Run("bicubic", func(b *testing.B) { benchmark(b, photo, floats, windows(140, 440, primitive.Bicubic)) })
	b.Run("val", func(b *testing.B) {
		benchmark(b, photo, floats, func(random) primitive.Resample {
			return primitive.Resample{
				X:      primitive.Axis{Span: 500, Scaled: 341, Offset: 58, Length: 224},
				Y:      primitive.Axis{Span: 375, Scaled: 256, Offset: 16, Length: 224},
				Filter: primitive.Bilinear,
			}
		})
	})
	b.Run("large", func(b *testing.B) {
		benchmark(b, seeded(0).image(2100, 2100, 3), floats, windows(1900, 2100, primitive.Bilinear))
	})
	b.Run("small", func(b *testing.B) {
		benchmark(b, seeded(0).image(32, 32, 3), floats, func(r random) primitive.Resample {
			pass := primitive.Identity(32, 32)
			pass.X.Offset, pass.Y.Offset, pass.X.Mirror, pass.Border = r.IntN(9)-4, r.IntN(9)-4, r.IntN(2) == 0, primitive.Constant
			return pass
		})
	})
}

func BenchmarkRun(b *testing.B) {
	source, size := seeded(2).image(224, 224, 3), []int{224, 224}
	turn := []float64{0.95, 0.3, -28, -0.3, 0.95, 39, 0, 0, 1}
	for _, step := range []call{
		{Op: "brightness", Values: []float64{1.3}},
		{Op: "saturation", Values: []float64{1.3}},
		{Op: "contrast", Values: []float64{1.3}},
		{Op: "hue", Values: []float64{0.1}},
		{Op: "equalize"},
		{Op: "autocontrast"},
		{Op: "sharpness", Values: []float64{1.3}},
		{Op: "affine", Mode: "nearest", Sizes: size, Values: turn},
		{Op: "affine", Mode: "bilinear", Sizes: size, Values: turn},
		{Op: "affine", Mode: "bicubic", Sizes: size, Values: turn},
		{Op: "blur", Sizes: []int{23, 23}, Values: []float64{2, 2}},
		{Op: "noise", Values: []float64{0, 0.1}},
	} {
		b.Run(step.Op+step.Mode, func(b *testing.B) {
			var s Scratch
			passes := newTrial(source, levels).add(step).passes(true)
			for b.Loop() {
				s.Run(source, passes)
			}
		})
	}
}

// BenchmarkViews makes DINO's two global and eight local views of a photo.
func BenchmarkViews(b *testing.B) {
	r, store := seeded(2), newStore(tensor.Float32, primitive.CHW, imagenetMean, imagenetStd)
	photo, dst := r.image(500, 375, 3), make([]byte, 224*224*3*4)
	var s Scratch
	var recipe primitive.Recipe
	for b.Loop() {
		for view := range 10 {
			side, span := 96, 100+r.IntN(170)
			if view < 2 {
				side, span = 224, 270+r.IntN(105)
			}
			recipe.Begin(image.Pt(photo.Width, photo.Height), false, true)
			recipe.Crop(image.Rect(0, 0, span, span))
			recipe.Resize(image.Pt(side, side), primitive.Bicubic)
			recipe.Brightness(r.between(0.6, 1.4))
			recipe.Contrast(r.between(0.6, 1.4))
			recipe.Saturation(r.between(0.8, 1.2))
			recipe.Hue(r.between(-0.1, 0.1))
			if sigma := r.between(0.1, 2); view%2 == 0 {
				recipe.Blur(image.Pt(23, 23), sigma, sigma)
			}
			s.Render(dst, photo, recipe.Passes, store)
		}
	}
}

func BenchmarkMix(b *testing.B) {
	const rows = 64
	mix := primitive.Mix{Blends: true, Weight: 0.3}
	for row := range rows {
		mix.Partners = append(mix.Partners, (row+rows-1)%rows)
	}
	for _, dtype := range dtypes[1:] {
		b.Run(string(dtype), func(b *testing.B) {
			var s Scratch
			store := newStore(dtype, primitive.CHW, imagenetMean, imagenetStd)
			batch := bytes.Repeat(render(&s, seeded(2).image(224, 224, 3), nil, store), rows)
			for b.Loop() {
				s.Mix(batch, image.Pt(224, 224), 3, store, &mix, 0, 1)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
}
