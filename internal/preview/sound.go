package preview

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/stoker-ml/stoker/internal/plan"
)

const mostLanes = 8

var (
	screen = color.RGBA{0x0c, 0x0c, 0x10, 0xff}
	trace  = color.RGBA{0x6c, 0xc4, 0xff, 0xff}
	// heat grows steadily lighter.
	heat = []color.RGBA{{0, 0, 10, 255}, {70, 15, 110, 255}, {180, 50, 100, 255}, {250, 140, 40, 255}, {255, 250, 180, 255}}
)

// isSpectrogram also knows one whose sample rate is left to the file.
func isSpectrogram(tensor *plan.Value) bool {
	return tensor.Rate > 0 || tensor.Role == plan.Analyzed || slices.ContainsFunc(tensor.Choices, isSpectrogram)
}

// inLanes draws a sound's first channels one below the other. One channel has that many axes.
func inLanes(g grid, axes int, draw func(lane *image.RGBA, channel grid)) *image.RGBA {
	channels := []grid{g}
	for len(channels[0].shape) > axes {
		var inner []grid
		for _, outer := range channels {
			for i := range min(outer.shape[0], mostLanes-len(inner)) {
				inner = append(inner, outer.pick(0, i))
			}
		}
		channels = inner
	}
	img, height := image.NewRGBA(image.Rect(0, 0, side, side-lineHeight)), (side-lineHeight+1)/len(channels)
	fill(img, img.Rect, paper)
	for i, channel := range channels {
		draw(img.SubImage(image.Rect(0, 0, side, height-1).Add(image.Pt(0, i*height))).(*image.RGBA), channel)
	}
	return img
}

// span is the elements that one of several pixels shows. It is never empty.
func span(pixel, pixels, elements int) (from, to int) {
	from = pixel * elements / pixels
	return from, max((pixel+1)*elements/pixels, from+1)
}

// waveform draws the range of the samples under each column, scaled to the clip's peak.
func waveform(g grid) Tile {
	if g.shape.Elements() == 0 {
		return emptyTile(g)
	}
	low, high := stretch(g.numbers())
	peak := max(math.Abs(low), math.Abs(high))
	picture := inLanes(g, 1, func(lane *image.RGBA, channel grid) {
		fill(lane, lane.Rect, screen)
		row := func(sample float64) int {
			return lane.Rect.Min.Y + int((1-sample/max(peak, math.SmallestNonzeroFloat32))/2*float64(lane.Rect.Dy()-1))
		}
		samples := channel.numbers()
		for x := range side {
			from, to := span(x, side, len(samples))
			fill(lane, image.Rect(x, row(slices.Max(samples[from:to])), x+1, row(slices.Min(samples[from:to]))+1), trace)
		}
	})
	return Tile{picture: picture, note: fmt.Sprintf("%v peak %.2g", g.shape, peak)}
}

// heatMap draws a spectrogram with its low frequencies at the bottom.
func heatMap(g grid) Tile {
	if g.shape.Elements() == 0 {
		return emptyTile(g)
	}
	picture := inLanes(g, 2, func(lane *image.RGBA, channel grid) {
		levels, bins, frames := channel.numbers(), channel.shape[0], channel.shape[1]
		compress(levels)
		stretch(levels)
		for y := range lane.Rect.Dy() {
			lowest, highest := span(y, lane.Rect.Dy(), bins)
			for x := range side {
				from, to := span(x, side, frames)
				level := 0.0
				for bin := lowest; bin < highest; bin++ {
					level = max(level, slices.Max(levels[bin*frames+from:bin*frames+to]))
				}
				lane.SetRGBA(x, lane.Rect.Max.Y-1-y, heatOf(level))
			}
		}
	})
	low, high := stretch(g.numbers())
	return Tile{picture: picture, note: fmt.Sprintf("%v %.3g to %.3g", g.shape, low, high)}
}

// compress takes the logarithm of powers, which unlike decibels are never negative and mostly far below their peak.
func compress(levels []float64) {
	const decades = 8
	sorted := slices.Sorted(slices.Values(levels))
	peak := sorted[len(sorted)-1]
	if sorted[0] >= 0 && sorted[len(sorted)*9/10] < peak/4 {
		for i, level := range levels {
			levels[i] = max(math.Log10(level/peak), -decades)
		}
	}
}

func heatOf(level float64) color.RGBA {
	position := level * float64(len(heat)-1)
	i := min(int(position), len(heat)-2)
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + (float64(b)-float64(a))*(position-float64(i))) }
	return color.RGBA{mix(heat[i].R, heat[i+1].R), mix(heat[i].G, heat[i+1].G), mix(heat[i].B, heat[i+1].B), 255}
}
