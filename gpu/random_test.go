//go:build linux && !nogpu

package gpu

import (
	"image"
	"math"
	"math/rand/v2"

	"github.com/stoker-ml/stoker/internal/primitive"
)

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func between(random *rand.Rand, least, most float64) float64 {
	return least + (most-least)*random.Float64()
}

// randomSize favours the widths that are stored in whole quads, and sizes smaller than any kernel's reach.
func randomSize(random *rand.Rand) image.Point {
	length := func() int {
		return oneOf(random, 1+random.IntN(4), 4+4*random.IntN(12), 1+random.IntN(48), 8+random.IntN(40))
	}
	return image.Pt(length(), length())
}

func randomBox(random *rand.Rand, size image.Point) image.Rectangle {
	x, y := random.IntN(size.X), random.IntN(size.Y)
	return image.Rect(x, y, x+1+random.IntN(size.X-x), y+1+random.IntN(size.Y-y))
}

func randomResample(random *rand.Rand, source, size image.Point) primitive.Resample {
	pass := primitive.Resample{
		X:      randomAxis(random, source.X, size.X),
		Y:      randomAxis(random, source.Y, size.Y),
		Filter: []primitive.Filter{primitive.Nearest, primitive.Bilinear, primitive.Bicubic, primitive.Lanczos}[random.IntN(4)],
		Border: []primitive.Border{primitive.Constant, primitive.Edge, primitive.Reflect, primitive.Symmetric}[random.IntN(4)],
	}
	for i := range pass.Fill {
		pass.Fill[i] = uint8(random.IntN(256))
	}
	return pass
}

func randomAxis(random *rand.Rand, source, length int) primitive.Axis {
	a := primitive.Axis{Span: 1 + random.IntN(source), Length: length, Mirror: random.IntN(2) == 0}
	a.From = random.IntN(source - a.Span + 1)
	a.Scaled = []int{a.Span, length, length + random.IntN(20), 1 + random.IntN(60)}[random.IntN(4)]
	if spare := a.Scaled - length; spare >= 0 && random.IntN(4) > 0 {
		a.Offset = random.IntN(spare + 1)
	} else {
		a.Offset = random.IntN(a.Scaled+length) - length
	}
	return a
}

// randomRecipe ends at the given size. Its passes are of every kind that the planes and the store allow.
func randomRecipe(random *rand.Rand, source, size image.Point, planes int, store *primitive.Store) []primitive.Pass {
	var r primitive.Recipe
	r.Begin(source, false, random.IntN(2) == 0)
	r.Passes = r.Passes[:0]
	for _, next := range []image.Point{randomSize(random), size}[random.IntN(2):] {
		if len(r.Passes) > 0 && planes <= 3 && random.IntN(2) == 0 {
			randomWarp(random, &r, next)
		} else {
			r.Passes = append(r.Passes, primitive.Pass{Resample: randomResample(random, source, next)})
		}
		for planes <= 3 && random.IntN(3) > 0 {
			randomEffect(random, &r)
		}
		source = next
	}
	r.Converted()
	for store.Table != nil && random.IntN(3) == 0 {
		values := []float64{random.NormFloat64(), between(random, -1e-4, 1e-4), between(random, -1e-39, 1e-39)}
		r.Erase(randomBox(random, size), values[:oneOf(random, 0, 1, 3)], random.Uint64())
	}
	return r.Passes
}

func randomWarp(random *rand.Rand, r *primitive.Recipe, size image.Point) {
	sin, cos := math.Sincos(between(random, -1, 1))
	scale := float64(r.Size().X) / float64(size.X)
	inverse := [9]float64{scale * cos, -sin, between(random, -4, 4), sin, cos, between(random, -4, 4), 0, 0, 1}
	if random.IntN(3) == 0 { // the horizon may cross the image
		inverse[6], inverse[7] = oneOf(random, -0.125, between(random, -0.01, 0.01)), oneOf(random, 0, between(random, -0.01, 0.01))
	}
	r.Warp(inverse, size, oneOf(random, primitive.Nearest, primitive.Bilinear, primitive.Bicubic), []int{random.IntN(256), 7, 200})
}

func randomEffect(random *rand.Rand, r *primitive.Recipe) {
	factor := oneOf(random, 0, between(random, 0, 2), between(random, 0.6, 1.4), between(random, -3, 9))
	oneOf(random,
		func() { randomWarp(random, r, r.Size()) },
		func() {
			var table [3][256]uint8
			for i := range tablesSize {
				table[i/256][i%256] = uint8(random.IntN(256))
			}
			r.Lookup(&table)
		},
		func() { r.Brightness(between(random, 0.3, 1)); r.Autocontrast() },
		r.Equalize,
		func() { r.Contrast(factor) },
		func() { r.Saturation(factor) },
		func() { r.Sharpness(factor) },
		func() { r.Hue(between(random, -0.5, 0.5)) },
		func() {
			r.Blur(image.Pt(1+2*random.IntN(12), 1+2*random.IntN(12)), between(random, 0.1, 2), between(random, 0.1, 6))
		},
		func() { r.Noise(between(random, -0.1, 0.1), between(random, 0, 0.3), random.Uint64()) },
		func() {
			r.Erase(randomBox(random, r.Size()), []float64{3, 130, 255}[:oneOf(random, 0, 1, 3)], random.Uint64())
		},
	)()
}

// randomMix pairs rows by a permutation, or by any function.
func randomMix(random *rand.Rand, rows int, size image.Point) primitive.Mix {
	mix := primitive.Mix{Partners: random.Perm(rows), Box: randomBox(random, size.Add(image.Pt(2, 2))), Blends: random.IntN(2) == 0, Weight: random.Float32()}
	for random.IntN(2) == 0 {
		mix.Partners[random.IntN(rows)] = random.IntN(rows)
	}
	return mix
}
