package main

import (
	"image"
	"image/color"
	"math/rand/v2"
)

// An rgb is a colour written as 0xRRGGBB.
type rgb uint32

type palette struct{ zenith, horizon, ground, light, shade rgb }

var palettes = []palette{
	{0x2b2d6e, 0xff9a76, 0x2a1b3d, 0xfff3b0, 0xffb347},
	{0x3a86d4, 0xd8f1ff, 0x1f5c45, 0xff8a65, 0xd7263d},
	{0x0b132b, 0x3a7ca5, 0x081c24, 0xf8f9fa, 0x9ad1d4},
	{0xf6bd60, 0xfff1dc, 0x8c3b2e, 0x43c6ac, 0x14697a},
	{0x7b5ea7, 0xfbd1e0, 0x33305e, 0xfff9c4, 0xf9c80e},
	{0x5fb8b0, 0xf3f9d2, 0x24483f, 0xc77dff, 0x5a189a},
	{0xc9d6df, 0xf7f7f2, 0x34495e, 0xffb703, 0xf3620f},
}

// paint draws one large shape over a landscape. Nothing in it is symmetric, so crops and flips show.
func paint(random *rand.Rand, subject shape, width, height int) *image.RGBA {
	canvas, colors := landscape(random, width, height)
	figure{
		shape: subject, x: percent(random, width, 38, 62), y: percent(random, height, 38, 55),
		radius: percent(random, min(width, height), 24, 35), tilt: between(random, -unit/4, unit/4),
	}.paint(canvas, colors)
	return canvas
}

// percent draws a share of a length in pixels, in fixed point.
func percent(random *rand.Rand, of, low, high int) int {
	return of * between(random, low*unit/100, high*unit/100)
}

func landscape(random *rand.Rand, width, height int) (*image.RGBA, palette) {
	canvas := image.NewRGBA(image.Rect(0, 0, width, height))
	colors := palettes[random.IntN(len(palettes))]
	opaque := func(int, int) int { return unit }

	fill(canvas, opaque, func(_, y int) rgb { return mix(colors.zenith, colors.horizon, y*unit*3/2/height) })
	for range 24 {
		speck := figure{shape: shapes[0], x: percent(random, width, 0, 100), y: percent(random, height, 0, 55), radius: percent(random, width, 1, 3) / 4}
		fill(canvas, speck.coverage, func(int, int) rgb { return colors.horizon })
	}
	for layer := range 4 {
		ridge := newRidge(random, width, height*unit*(52+12*layer)/100, height*unit/7)
		tone := mix(colors.horizon, colors.ground, (layer+1)*unit/4)
		fill(canvas,
			func(x, y int) int { return y*unit - ridge[x] },
			func(_, y int) rgb { return mix(tone, colors.zenith, y*unit/height/4) })
	}
	return canvas, colors
}

func (f figure) paint(canvas *image.RGBA, colors palette) {
	shadow := f
	shadow.x += f.radius / 14
	shadow.y += f.radius / 11
	fill(canvas, func(x, y int) int { return shadow.coverage(x, y) / 3 }, func(int, int) rgb { return colors.ground })
	fill(canvas, f.coverage, func(x, y int) rgb {
		return mix(colors.light, colors.shade, unit/2+((x+y)*unit-f.x-f.y)*unit/(2*f.radius))
	})
}

// newRidge returns the height of a line of hills at each column.
func newRidge(random *rand.Rand, width, level, relief int) []int {
	knots := make([]int, between(random, 4, 7))
	for i := range knots {
		knots[i] = level + between(random, -relief/2, relief/2)
	}
	ridge := make([]int, width)
	for x := range ridge {
		position := x * (len(knots) - 1) * unit / width
		knot, t := position/unit, position%unit
		eased := t * t * (3*unit - 2*t) / (unit * unit)
		ridge[x] = knots[knot] + (knots[knot+1]-knots[knot])*eased/unit
	}
	return ridge
}

// fill blends ink into the canvas, at each pixel as far as its coverage says.
func fill(canvas *image.RGBA, coverage func(x, y int) int, ink func(x, y int) rgb) {
	for y := range canvas.Rect.Dy() {
		for x := range canvas.Rect.Dx() {
			if weight := coverage(x, y); weight > 0 {
				old := canvas.RGBAAt(x, y)
				blend := mix(rgb(old.R)<<16|rgb(old.G)<<8|rgb(old.B), ink(x, y), weight)
				canvas.SetRGBA(x, y, color.RGBA{R: uint8(blend >> 16), G: uint8(blend >> 8), B: uint8(blend), A: 255})
			}
		}
	}
}

// mix goes from one colour at a weight of 0 or less to the other at unit or more.
func mix(from, to rgb, weight int) (blend rgb) {
	weight = min(max(weight, 0), unit)
	for shift := 0; shift < 24; shift += 8 {
		a, b := int(from>>shift&0xff), int(to>>shift&0xff)
		blend |= rgb(a+(b-a)*weight/unit) << shift
	}
	return blend
}
