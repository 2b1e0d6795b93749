package kernel

import (
	"math"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
)

const (
	warpBits = primitive.WarpWeightBits

	// warpRowShift is how many bits the sum of a row of taps gives up, so that the sum of the rows fits in int32.
	warpRowShift = 7
)

func warp(dst, source pixel.Image, w *primitive.Warp) {
	for y := range dst.Height {
		for x := range dst.Width {
			across, down, inside := locate(w, x, y, source.Width, source.Height)
			for channel := range source.Channels {
				level := w.Fill[channel]
				if inside {
					level = sample(&source, channel, w.Taps, &across, &down)
				}
				dst.Row(channel, y)[x] = level
			}
		}
	}
}

// warpTaps is the source pixels that one output mixes, in one direction.
type warpTaps struct {
	first   int
	weights [4]int32
}

// locate finds the taps of one output, if its point lies inside the source.
func locate(w *primitive.Warp, x, y, width, height int) (across, down warpTaps, inside bool) {
	if w.Stepped {
		step := func(row []int32) int { return int((row[0]*int32(x) + row[1]*int32(y) + row[2]) >> primitive.StepBits) }
		u, v := step(w.Steps[:3]), step(w.Steps[3:])
		return oneTap(u), oneTap(v), u >= 0 && u < width && v >= 0 && v < height
	}
	project := func(row []float32) float32 { return float32(row[0]*float32(x)) + (float32(row[1]*float32(y)) + row[2]) }
	depth := project(w.Matrix[6:])
	u, v := project(w.Matrix[:3])/depth, project(w.Matrix[3:])/depth
	if u >= 0 && u < float32(width) && v >= 0 && v < float32(height) {
		return tapsAround(u, w.Taps), tapsAround(v, w.Taps), true
	}
	return across, down, false
}

func oneTap(position int) warpTaps { return warpTaps{position, [4]int32{1 << warpBits}} }

// tapsAround gives weights that add up to exactly 1. The cubic is Keys' with a = -1, as in Pillow's transforms.
func tapsAround(point float32, count int) warpTaps {
	if count == 1 {
		return oneTap(int(point))
	}
	point -= 0.5
	left := float32(math.Floor(float64(point)))
	t := int32((point - left) * (1 << warpBits))
	rest := 1<<warpBits - t
	if count == 2 {
		return warpTaps{int(left), [4]int32{rest, t}}
	}
	lobes := t * rest >> warpBits
	after := lobes * t >> warpBits
	before := lobes - after
	return warpTaps{int(left) - 1, [4]int32{-before, rest + before, t + after, -after}}
}

// sample truncates its result, as Pillow does.
func sample(source *pixel.Image, channel, count int, across, down *warpTaps) uint8 {
	var total int32
	for j, rowWeight := range down.weights[:count] {
		row := source.Row(channel, min(max(down.first+j, 0), source.Height-1))
		var sum int32
		for i, weight := range across.weights[:count] {
			sum += weight * int32(row[min(max(across.first+i, 0), len(row)-1)])
		}
		total += rowWeight * (sum >> warpRowShift)
	}
	return uint8(min(max(total>>(2*warpBits-warpRowShift), 0), 255))
}
