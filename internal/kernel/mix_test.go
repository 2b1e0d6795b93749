package kernel

import (
	"image"
	"testing"

	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
	"github.com/stoker-ml/stoker/internal/testenv/guard"
)

// element decodes one element of a floating-point tensor.
func element(data []byte, dtype tensor.DType, i int) float32 {
	if dtype == tensor.Float32 {
		return tensor.View[float32](data)[i]
	}
	return fromHalf(tensor.View[uint16](data)[i], dtype)
}

// place returns where an image's i-th element lies.
func place(i int, size image.Point, channels int, layout primitive.Layout) (at image.Point, channel int) {
	pixel, channel := i%(size.X*size.Y), i/(size.X*size.Y)
	if layout == primitive.HWC {
		pixel, channel = i/channels, i%channels
	}
	return image.Pt(pixel%size.X, pixel/size.X), channel
}

func (r random) box(size image.Point) image.Rectangle {
	left, width := r.part(size.X)
	top, height := r.part(size.Y)
	return image.Rect(left, top, left+width, top+height)
}

func TestMixFollowsTheDefinition(t *testing.T) {
	var s Scratch
	for seed := range 150 {
		r := seeded(seed)
		size, channels, rows := image.Pt(r.length(), r.length()), oneOf(r, 1, 3), 1+r.IntN(5)
		store := newStore(oneOf(r, dtypes[1:]...), oneOf(r, layouts...), imagenetMean, imagenetStd)
		mix := primitive.Mix{Box: r.box(size), Blends: r.IntN(2) == 0, Weight: r.Float32()}
		var before []byte
		for range rows {
			before = append(before, render(&s, r.image(size.X, size.Y, channels), nil, store)...)
			mix.Partners = append(mix.Partners, r.IntN(rows))
		}
		batch, parts := append(guard.Bytes(t, len(before))[:0], before...), 1+r.IntN(4)
		for _, part := range r.Perm(parts) {
			s.Mix(batch, size, channels, store, &mix, part, parts)
		}

		n := size.X * size.Y * channels
		for i := range rows * n {
			partner := mix.Partners[i/n]
			want, other := element(before, store.DType, i), element(before, store.DType, partner*n+i%n)
			if at, _ := place(i%n, size, channels, store.Layout); !mix.Blends && at.In(mix.Box) {
				want = other
			} else if mix.Blends && partner != i/n {
				want = float32(want*mix.Weight) + float32(other*(1-mix.Weight))
			}
			if got := element(batch, store.DType, i); primitive.FloatBits(got, store.DType) != primitive.FloatBits(want, store.DType) {
				t.Fatalf("seed %d: element %d is %g, want %g", seed, i, got, want)
			}
		}
	}
}
