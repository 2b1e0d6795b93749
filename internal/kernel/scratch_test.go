package kernel

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
)

// define runs passes exactly as Taps and Resample are documented, a whole image and one pixel at a time.
func define(source pixel.Image, passes []primitive.Pass) pixel.Image {
	sum := func(taps *primitive.Taps, i int, pixels []byte) byte {
		total := 1 << (primitive.WeightBits - 1)
		for k := 0; k < taps.Count && taps.First[i] != primitive.Outside; k++ {
			total += int(taps.Weights[i*taps.Count+k]) * int(pixels[int(taps.First[i])+k])
		}
		return byte(min(max(total>>primitive.WeightBits, 0), 255))
	}
	for i := range passes {
		pass := &passes[i].Resample
		var xTaps, yTaps primitive.Taps
		xTaps.Build(pass.X, pass.Filter, pass.Border)
		yTaps.Build(pass.Y, pass.Filter, pass.Border)
		result := new(pixel.Buffer).Image(pass.X.Length, pass.Y.Length, source.Channels)
		column := make([]byte, source.Height)
		for c := range source.Channels {
			for x := range result.Width {
				for y := range column {
					column[y] = sum(&xTaps, x, source.Row(c, y))
				}
				for y := range result.Height {
					result.Row(c, y)[x] = sum(&yTaps, y, column)
					if xTaps.First[x] == primitive.Outside || yTaps.First[y] == primitive.Outside {
						result.Row(c, y)[x] = pass.Fill[c]
					}
				}
			}
		}
		source = result
	}
	return source
}

// encode stores an image one element at a time.
func encode(m pixel.Image, store *primitive.Store) []byte {
	size := store.DType.Size()
	dst := make([]byte, m.Width*m.Height*m.Channels*size)
	for c := range m.Channels {
		for y := range m.Height {
			for x, level := range m.Row(c, y) {
				at, bits := (c*m.Height+y)*m.Width+x, uint32(level)
				if store.Layout == primitive.HWC {
					at = (y*m.Width+x)*m.Channels + c
				}
				if store.Table != nil {
					bits = store.Table[c][level]
				}
				var element [4]byte
				binary.LittleEndian.PutUint32(element[:], bits)
				copy(dst[at*size:], element[:size])
			}
		}
	}
	return dst
}

func (r random) job() (pixel.Image, []primitive.Pass, *primitive.Store) {
	width, height := r.size()
	channels := oneOf(r, 1, 1, 3, 3, 6)
	return r.image(width, height, channels), r.passes(width, height), r.store(channels)
}

func TestRenderFollowsTheDefinition(t *testing.T) {
	var s Scratch
	for seed := range 400 {
		source, passes, store := seeded(seed).job()
		requireSame(t, render(&s, source, passes, store), encode(define(source, passes), store), "seed %d: %+v", seed, passes)
	}
}

func TestResultCanBeTheNextSource(t *testing.T) {
	var s Scratch
	for seed := range 400 {
		source, passes, store := seeded(seed).job()
		want := render(new(Scratch), source, passes, store)
		for i := range passes {
			source = s.Run(source, passes[i:i+1])
		}
		requireSame(t, render(&s, source, nil, store), want, "seed %d: %+v", seed, passes)
	}
}

func TestAbsorbingKeepsTheBytes(t *testing.T) {
	var s Scratch
	absorbed := 0
	for seed := range 1000 {
		source, passes, store := seeded(seed).job()
		if fused := fuse(passes); len(fused) < len(passes) {
			absorbed++
			requireSame(t, render(&s, source, fused, store), render(&s, source, passes, store), "seed %d: %+v", seed, passes)
		}
	}
	if absorbed < 50 {
		t.Errorf("only %d chains were shortened", absorbed)
	}
}

func TestFusingKeepsTheBytes(t *testing.T) {
	var s Scratch
	shortened := 0
	for seed := range 800 {
		c := seeded(seed).trial(slices.Concat(allOps, resampleOps, resampleOps, []string{"brightness", "solarize"}))
		if fused, plain := c.passes(true), c.passes(false); len(fused) < len(plain) {
			shortened++
			before := string(c.source.Pix)
			requireSame(t, render(&s, c.source, fused, c.store), render(&s, c.source, plain, c.store), "%v", c)
			requireSame(t, c.source.Pix, []byte(before), "%v wrote to its source", c)
		}
	}
	if shortened < 150 {
		t.Errorf("only %d recipes were shortened", shortened)
	}
}

func TestUsualChainsTakeOnePass(t *testing.T) {
	for _, c := range usualTrials() {
		if n := len(c.passes(true)); n != 1 {
			t.Errorf("%v takes %d passes", c.Steps, n)
		}
	}
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	var s Scratch
	for seed := range 200 {
		c := seeded(seed).trial(allOps)
		source, passes, store := c.source, c.passes(true), c.store
		dst := render(&s, source, passes, store)
		if n := testing.AllocsPerRun(1, func() { s.Render(dst, source, passes, store) }); n > 0 {
			t.Fatalf("seed %d: %v allocations", seed, n)
		}
	}
}
