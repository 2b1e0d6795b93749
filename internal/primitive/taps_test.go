package primitive

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var (
	filters = []Filter{Nearest, Bilinear, Bicubic, Lanczos}
	borders = []Border{Constant, Edge, Reflect, Symmetric}
)

func TestTapsStayInsideReachAndAddUpToOne(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	var taps Taps
	for range 5000 {
		a := Axis{From: r.IntN(20) - 10, Span: 1 + r.IntN(1<<r.IntN(10)), Scaled: 1 + r.IntN(1<<r.IntN(8)), Mirror: r.IntN(2) == 0}
		if r.IntN(4) == 0 {
			a.Scaled = a.Span
		}
		margin := 10 * r.IntN(2)
		a.Offset = r.IntN(a.Scaled+margin) - margin
		a.Length = 1 + r.IntN(a.Scaled+margin-a.Offset)
		pass := Resample{X: a, Y: wholeAxis(1), Filter: filters[r.IntN(4)], Border: borders[r.IntN(4)]}
		reach := pass.Reach()
		if reach.Min.X < a.From || reach.Max.X > a.From+a.Span {
			t.Fatalf("%+v reaches %v, beyond its span", pass, reach)
		}
		pass.Rebase(reach.Min)
		taps.Build(pass.X, pass.Filter, pass.Border)
		for i, first := range taps.First {
			if first == Outside && a.Pads() && pass.Border == Constant {
				continue
			}
			if first < 0 || int(first)+taps.Count > reach.Dx() {
				t.Fatalf("%+v: output %d reads %d pixels from %d, of %d", pass, i, taps.Count, first, reach.Dx())
			}
			excess := -1 << WeightBits
			for _, weight := range taps.Weights[i*taps.Count:][:taps.Count] {
				excess += int(weight)
			}
			if 2*max(excess, -excess) > taps.Count {
				t.Fatalf("%+v: the weights of output %d are off by %d", pass, i, excess)
			}
		}
	}
}

func TestBordersWiderThanTheImage(t *testing.T) {
	const o = Outside
	for border, want := range map[Border][]int32{
		Constant:  {o, o, o, o, 0, 1, 2, o, o, o, o},
		Edge:      {0, 0, 0, 0, 0, 1, 2, 2, 2, 2, 2},
		Reflect:   {0, 1, 2, 1, 0, 1, 2, 1, 0, 1, 2},
		Symmetric: {2, 2, 1, 0, 0, 1, 2, 2, 1, 0, 0},
	} {
		var taps Taps
		taps.Build(Axis{Span: 3, Scaled: 3, Offset: -4, Length: 11}, Bilinear, border)
		if !slices.Equal(taps.First, want) {
			t.Errorf("%s gives %v, want %v", border, taps.First, want)
		}
	}
}

func TestSincAgreesWithMath(t *testing.T) {
	for x := 0.001; x < 3; x += 0.001 {
		if got, want := sinc(x), math.Sin(math.Pi*x)/(math.Pi*x); math.Abs(got-want) > 1e-15 {
			t.Fatalf("sinc(%v) = %v, want %v", x, got, want)
		}
	}
}

func BenchmarkBuild(b *testing.B) {
	for _, filter := range filters {
		b.Run(string(filter), func(b *testing.B) {
			var taps Taps
			for i := 0; b.Loop(); i++ {
				taps.Build(Axis{Span: 140 + i%300, Scaled: 224, Length: 224}, filter, Constant)
			}
		})
	}
}
