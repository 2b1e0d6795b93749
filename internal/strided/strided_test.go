package strided

import (
	"math/rand/v2"
	"testing"

	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// Each element holds its own place, so a view's values can be worked out one by one.
func TestCopyShowsEachPlaceOfTheView(t *testing.T) {
	const filler = 1 << 30
	random := rand.New(rand.NewPCG(1, 0))
	for range 400 {
		shape := make(tensor.Shape, 1+random.IntN(4))
		for i := range shape {
			shape[i] = 1 + random.IntN([]int{3, 300 / (len(shape) * len(shape))}[random.IntN(2)])
		}
		src := make([]uint32, shape.Elements())
		for i := range src {
			src[i] = uint32(i)
		}
		axes, count := new(Room).Whole(shape), 1
		random.Shuffle(len(axes), func(i, j int) { axes[i], axes[j] = axes[j], axes[i] })
		for i := range axes {
			switch a := &axes[i]; random.IntN(8) {
			case 0:
				a.First, a.Step = a.Stored-1, -1
			case 1:
				a.First, a.Length = -2, a.Stored+3
			case 2, 3:
				a.First = random.IntN(a.Stored)
				a.Length = 1 + random.IntN(a.Stored-a.First)
			}
			count *= axes[i].Length
		}
		dst := make([]uint32, count)
		Copy(tensor.Bytes(dst), tensor.Bytes(src), 4, axes, Outside{Border: primitive.Constant, Fill: filler})
		for i, got := range dst {
			want := 0
			for rest, n := i, len(axes)-1; n >= 0 && want != filler; rest, n = rest/axes[n].Length, n-1 {
				place := axes[n].First + rest%axes[n].Length*axes[n].Step
				if want += place * axes[n].Stride; place < 0 || place >= axes[n].Stored {
					want = filler
				}
			}
			if int(got) != want {
				t.Fatalf("element %d of %+v is %d, not %d", i, axes, got, want)
			}
		}
	}
}
