package kernel

import (
	"testing"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// benchmark renders a changing pass into each place of a batch in turn.
func benchmark(b *testing.B, source pixel.Image, store *primitive.Store, draw func(random) primitive.Resample) {
	const batchSize = 64
	r, passes := seeded(0), make([]primitive.Resample, 1024)
	for i := range passes {
		passes[i] = draw(r)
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
