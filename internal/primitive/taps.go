package primitive

import "slices"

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
type run struct{ from, length int }

// Build fills t for one axis, reusing its memory.
func (t *Taps) Build(a Axis, filter Filter, border Border) {
	t.First = resize(t.First, a.Length)
	for i := range t.First {
		kept := i
		if a.Mirror {
			kept = a.Length - 1 - i
		}
		t.First[i] = int32(border.fold(a.Offset+kept, a.Scaled))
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
		t.exact = resize(t.exact, a.Scaled)
		for i, at := 0, float64(step/2); i < a.Scaled; i, at = i+1, at+step {
			t.exact[i] = at
		}
	}
	t.Count, t.Weights = 1, resize(t.Weights, a.Length)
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
func (t *Taps) weigh(a Axis, filter Filter) {
	kernel, count := a.kernel(filter), 1
	t.runs = resize(t.runs, a.Length)
	for i, position := range t.First {
		if position != Outside {
			from, to := kernel.run(int(position))
			t.runs[i], count = run{from, to - from}, max(count, to-from)
		}
	}
	t.Count, t.Weights, t.exact = count, resize(t.Weights, a.Length*count), resize(t.exact, count)
	_, end := a.reach(filter)
	for i, position := range t.First {
		weights, run := t.Weights[i*count:][:count], t.runs[i]
		if position == Outside {
			clear(weights)
			continue
		}
		first := a.From + run.from
		if excess := first + count - end; excess > 0 { // a short run at the far edge is padded at its start
			clear(weights[:excess])
			weights, first = weights[excess:], first-excess
		}
		kernel.weigh(weights, t.exact, int(position), run.from, run.length)
		t.First[i] = int32(first)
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

// fold maps a position on an axis of the given length to the pixel that it shows.
func (b Border) fold(position, length int) int {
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

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
