package primitive

import (
	"github.com/stoker-ml/stoker/internal/sizing"
)

const (
	// WeightBits is the number of fractional bits in a weight. It is Pillow's, and so the pixels are too.
	WeightBits = 22

	// Outside marks, in Taps.First, an output pixel that takes the fill value.
	Outside = -1
)

// Taps is an Axis as integers. Output i is
//
//	clamp((1<<(WeightBits-1) + sum over k of Weights[i*Count+k] * source[First[i]+k]) >> WeightBits, 0, 255)
//
// Every tap, even one of weight zero, lies inside the Reach of its Resample.
type Taps struct {
	Count   int
	First   []int32
	Weights []int32

	runs  []run
	exact []float64
}

// run is the pixels of the span that one output mixes.
type run struct {
	from, length int
	sum          float64 // of their weights
}

// Build fills t for one axis, reusing its memory.
func (t *Taps) Build(a Axis, filter Filter, border Border) {
	t.First = sizing.Resize(t.First, a.Length)
	for i := range t.First {
		kept := i
		if a.Mirror {
			kept = a.Length - 1 - i
		}
		t.First[i] = int32(border.Fold(a.Offset+kept, a.Scaled))
	}
	if a.Scales() && filter != Nearest {
		t.weigh(a, filter)
	} else {
		t.pick(a)
	}
}

// pick turns First from positions on the scaled axis into one source pixel each.
func (t *Taps) pick(a Axis) {
	if a.Scales() {
		// Pillow adds up its steps, and the rounding of that sum decides ties.
		step := float64(a.Span) / float64(a.Scaled)
		t.exact = sizing.Resize(t.exact, a.Scaled)
		for i, at := 0, float64(step/2); i < a.Scaled; i, at = i+1, at+step {
			t.exact[i] = at
		}
	}
	t.Count, t.Weights = 1, sizing.Resize(t.Weights, a.Length)
	for i, position := range t.First {
		t.Weights[i] = 1 << WeightBits
		if position == Outside {
			continue
		}
		if a.Scales() {
			position = int32(t.exact[position])
		}
		t.First[i] = position + int32(a.From)
	}
}

// weigh turns First from positions on the scaled axis into runs of weighted source pixels.
// Each step is a sweep of its own, since short chains of arithmetic overlap better than long ones.
func (t *Taps) weigh(a Axis, filter Filter) {
	kernel, count := a.kernel(filter), 1
	runs := sizing.Resize(t.runs, a.Length)
	for i, position := range t.First {
		if position != Outside {
			from, to := kernel.run(int(position))
			runs[i], count = run{from: from, length: to - from}, max(count, to-from)
		}
	}
	exact, weights := sizing.Resize(t.exact, a.Length*count), sizing.Resize(t.Weights, a.Length*count)
	t.Count, t.Weights, t.exact, t.runs = count, weights, exact, runs

	_, end := a.reach(filter)
	for i, position := range t.First {
		own, r := exact[i*count:][:count], &runs[i]
		if position == Outside {
			clear(own)
			r.sum = 1
			continue
		}
		first := a.From + r.from
		if excess := first + count - end; excess > 0 { // a short run at the far edge is padded at its start
			clear(own[:excess])
			own, first = own[excess:], first-excess
		}
		t.First[i], r.sum = int32(first), kernel.weigh(own, int(position), *r)
	}
	for i := range runs {
		for k, sum := i*count, runs[i].sum; k < (i+1)*count; k++ {
			halves := int32(exact[k] / sum * (2 << WeightBits))
			weights[k] = (halves + 1 + halves>>31) >> 1 // to the nearest, away from zero
		}
	}
}

// reach is the range of source pixels that the axis reads.
func (a Axis) reach(filter Filter) (from, to int) {
	switch {
	case a.Pads(), a.Scales() && filter == Nearest:
		to = a.Span
	case a.Scales():
		kernel := a.kernel(filter)
		from, _ = kernel.run(a.Offset)
		_, to = kernel.run(a.Offset + a.Length - 1)
	default:
		from, to = a.Offset, a.Offset+a.Length
	}
	return a.From + from, a.From + to
}

// Fold maps a position on an axis of the given length to the pixel that it shows.
func (b Border) Fold(position, length int) int {
	if position >= 0 && position < length {
		return position
	}
	switch b {
	case Edge:
		return min(max(position, 0), length-1)
	case Reflect:
		period := max(2*length-2, 1)
		position = (position%period + period) % period
		return min(position, period-position)
	case Symmetric:
		period := 2 * length
		position = (position%period + period) % period
		return min(position, period-1-position)
	default:
		return Outside
	}
}
