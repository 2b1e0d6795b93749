//go:build unix

package kernel

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
)

// fenced is memory between two pages that fault when touched.
type fenced []byte

func newFenced(t *testing.T) fenced {
	const size = 4 << 20
	page := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	if err := unix.Mprotect(memory[page:][:size], unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return memory[page:][:size]
}

// against returns n bytes that touch one of the two fences.
func (f fenced) against(end bool, n int) []byte {
	if end {
		return f[len(f)-n:]
	}
	return f[:n]
}

// compareTwins gives the AVX2 kernels only the reach of the first pass, with no padding between its rows.
func compareTwins(t *testing.T, jobs int, job func(int) (pixel.Image, []primitive.Resample, *primitive.Store)) {
	if !useAVX2 {
		t.Skip("this CPU lacks AVX2, FMA or F16C")
	}
	t.Cleanup(func() { useAVX2 = true })
	var s Scratch
	in, out := newFenced(t), newFenced(t)
	for i := range jobs {
		source, passes, store := job(i)
		useAVX2 = false
		want := render(&s, source, passes, store)
		useAVX2 = true

		if len(passes) > 0 {
			reach := passes[0].Reach()
			source = source.Crop(reach)
			passes[0].Rebase(reach.Min)
		}
		for _, end := range []bool{false, true} {
			tight := source
			tight.Stride, tight.PlaneStride = source.Width, source.Width*source.Height
			tight.Pix = in.against(end, tight.PlaneStride*source.Channels+pixel.Slack)
			arrange(tight.Pix, source, primitive.CHW)
			got := out.against(end, len(want))
			clear(got)
			s.Render(got, tight, passes, store)
			requireSame(t, got, want, "job %d: %+v to %s %s", i, passes, store.DType, store.Layout)
		}
	}
}

func TestAVX2EqualsPortable(t *testing.T) {
	compareTwins(t, 1500, func(seed int) (pixel.Image, []primitive.Resample, *primitive.Store) { return seeded(seed).job() })
}

func TestAVX2EqualsPortableWhenStreaming(t *testing.T) {
	compareTwins(t, 2*len(dtypes)*len(layouts), func(i int) (pixel.Image, []primitive.Resample, *primitive.Store) {
		r, store := seeded(i), newStore(dtypes[i/4], layouts[i/2%2], imagenetMean, imagenetStd)
		c := newRecipe(r.image(100+r.IntN(900), 50, 3), store).resize(224+i%2, 224, oneOf(r, filters...))
		return c.source, c.passes, store
	})
}
