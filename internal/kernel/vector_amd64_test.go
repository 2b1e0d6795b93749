package kernel

import (
	"image"
	"testing"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/testenv/guard"
)

// fenced is memory between two pages that fault when touched.
type fenced []byte

func newFenced(t *testing.T) fenced { return guard.Pages(t, 4<<20) }

// against returns n bytes that touch one of the two fences.
func (f fenced) against(end bool, n int) []byte {
	if end {
		return f[len(f)-n:]
	}
	return f[:n]
}

func needAVX2(t *testing.T) {
	if !useAVX2 {
		t.Skip("this CPU lacks AVX2, FMA or F16C")
	}
	t.Cleanup(func() { useAVX2 = true })
}

// tight returns a copy of m with no padding between its rows.
func (f fenced) tight(end bool, m pixel.Image) pixel.Image {
	tight := m
	tight.Stride, tight.PlaneStride = m.Width, m.Width*m.Height
	tight.Pix = f.against(end, tight.PlaneStride*m.Channels+pixel.Slack)
	arrange(tight.Pix, m, primitive.CHW)
	return tight
}

// compareTwins gives the AVX2 kernels only the reach of the first pass, with no padding between its rows.
func compareTwins(t *testing.T, jobs int, job func(int) (pixel.Image, []primitive.Pass, *primitive.Store)) {
	needAVX2(t)
	var s Scratch
	in, out := newFenced(t), newFenced(t)
	for i := range jobs {
		source, passes, store := job(i)
		useAVX2 = false
		want := render(&s, source, passes, store)
		useAVX2 = true

		if len(passes) > 0 {
			reach := passes[0].Resample.Reach()
			source = source.Crop(reach)
			passes[0].Resample.Rebase(reach.Min)
		}
		for _, end := range []bool{false, true} {
			got := out.against(end, len(want))
			clear(got)
			s.Render(got, in.tight(end, source), passes, store)
			requireSame(t, got, want, "job %d: %+v to %s %s", i, passes, store.DType, store.Layout)
		}
	}
}

func TestAVX2EqualsPortable(t *testing.T) {
	compareTwins(t, 1000, func(seed int) (pixel.Image, []primitive.Pass, *primitive.Store) { return seeded(seed).job() })
}

func TestAVX2EqualsPortableWhenStreaming(t *testing.T) {
	compareTwins(t, 2*len(dtypes)*len(layouts), func(i int) (pixel.Image, []primitive.Pass, *primitive.Store) {
		r, store := seeded(i), newStore(dtypes[i/4], layouts[i/2%2], imagenetMean, imagenetStd)
		c := newTrial(r.image(100+r.IntN(900), 50, 3), store).resize(224+i%2, 224, oneOf(r, filters...))
		return c.source, c.passes(true), store
	})
}

func TestAVX2EqualsPortableForEachKind(t *testing.T) {
	needAVX2(t)
	var s Scratch
	in, out := newFenced(t), newFenced(t)
	for seed := range 700 {
		r := seeded(seed)
		c := newTrial(r.picture(3), levels)
		passes := c.add(r.call(oneOf(r, allOps[len(resampleOps):]...), c.size())).passes(false)
		pass := &passes[len(passes)-1]
		if pass.Kind == primitive.KindResample {
			continue
		}
		useAVX2 = false
		want := render(&s, c.source, passes, levels)
		useAVX2 = true

		for _, end := range []bool{false, true} {
			size := pass.Size()
			got := pixel.Layout(out.against(end, pixel.Size(size.X, size.Y, 3)), size.X, size.Y, 3)
			s.apply(got, oneOf(r, in.tight(end, c.source), c.source), pass)
			requireSame(t, encode(got, levels), want, "%v", c)
		}
	}
}

func TestAVX2EqualsPortableForManyColours(t *testing.T) {
	needAVX2(t)
	var s Scratch
	for seed := range 4 {
		r, source := seeded(seed), new(pixel.Buffer).Image(256, 256, 3)
		for i := range source.Pix {
			source.Pix[i] = byte(r.Uint32())
		}
		passes := []primitive.Pass{{Kind: primitive.KindHue, Extent: image.Pt(256, 256), Turn: uint8(r.Uint32())}}
		useAVX2 = false
		want := render(&s, source, passes, levels)
		useAVX2 = true
		requireSame(t, render(&s, source, passes, levels), want, "seed %d", seed)
	}
}
