package order

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// blocked is a population whose samples are stored in blocks.
type blocked struct {
	labels
	blocks Blocks
}

func (b blocked) Interleave(int) Blocks { return b.blocks }

func (b blocked) blockOf(index int) int {
	next, _ := slices.BinarySearch(b.blocks.Starts, index+1)
	return next - 1
}

// inBlocks makes count blocks of about size samples.
func inBlocks(count, size, lanes, window int) blocked {
	b, sizes := blocked{blocks: Blocks{Starts: []int{0}, Lanes: lanes}}, rand.New(rand.NewPCG(1, 2))
	for i := range count {
		b.blocks.Starts = append(b.blocks.Starts, b.blocks.Starts[i]+size/2+1+sizes.IntN(size))
		b.blocks.Windows = append(b.blocks.Windows, window)
	}
	b.labels = make(labels, b.blocks.Starts[count])
	return b
}

func (b blocked) sampler(t *testing.T, sampling Sampling) *Sampler {
	sampling.Shuffle, sampling.Repeat = true, 1
	sampler, err := NewSampler(t.Context(), b, sampling, 3)
	if err != nil {
		t.Fatal(err)
	}
	return sampler
}

func TestBlockShuffleHasEachMemberOnce(t *testing.T) {
	for _, count := range []int{1, 2, 7, 40} {
		for _, lanes := range []int{1, 2, 24, 500} {
			for _, subset := range [][]float64{nil, {0.2, 0.7}} {
				b := inBlocks(count, 9, lanes, 4)
				want := indices(newSampler(t, b.labels, Sampling{Subset: subset}, 0), 0)
				if got := sorted(indices(b.sampler(t, Sampling{Subset: subset}), 1)); !slices.Equal(got, want) {
					t.Fatalf("%d blocks in %d lanes give %v, want %v", count, lanes, got, want)
				}
			}
		}
	}
}

func TestBlockShuffleMixesDataSortedByClass(t *testing.T) {
	const classes, batch = 1000, 256
	b := inBlocks(1024, 50, 96, 3)
	distinct := func(order []int) (total float64) {
		for indices := range slices.Chunk(order, batch) {
			seen := map[int]bool{}
			for _, index := range indices {
				seen[index*classes/b.Len()] = true
			}
			total += float64(len(seen))
		}
		return total * batch / float64(len(order))
	}
	got, full := distinct(indices(b.sampler(t, Sampling{}), 0)), distinct(indices(newSampler(t, b.labels, Sampling{Shuffle: true}, 0), 0))
	if t.Logf("%.0f classes in a batch, and %.0f with a full shuffle", got, full); got < 90 {
		t.Error("a batch should have about a class from each lane")
	}
	if sampler := b.sampler(t, Sampling{}); slices.Equal(indices(sampler, 0), indices(sampler, 1)) {
		t.Error("two epochs have one order")
	}
}

func TestARankMeetsItsShareOfBlocks(t *testing.T) {
	const count = 800
	b := inBlocks(count, 20, 96, 5)
	for i := range b.labels {
		b.labels[i] = i % 5 / 4
	}
	for _, sampling := range []Sampling{{}, {Balance: true}} {
		order := indices(b.sampler(t, sampling), 0)
		for _, ranks := range []int{2, 3, 8, 32} {
			met := map[[2]int]bool{}
			for position, index := range order {
				met[[2]int{position % ranks, b.blockOf(index)}] = true
			}
			if len(met) >= count+96 {
				t.Errorf("%d ranks read %d blocks of %d", ranks, len(met), count)
			}
		}
	}
}

func TestALaneNeverGoesFarBackInABlock(t *testing.T) {
	const lanes, window = 8, 6
	b := inBlocks(20, 100, lanes, window)
	furthest := map[[2]int]int{}
	for position, index := range indices(b.sampler(t, Sampling{}), 0) {
		place := [2]int{position % lanes, b.blockOf(index)}
		if furthest[place] = max(furthest[place], index); index <= furthest[place]-window {
			t.Fatalf("sample %d comes after %d", index, furthest[place])
		}
		if start := b.blocks.Starts[place[1]]; position < lanes && index >= start+window {
			t.Fatalf("lane %d starts at sample %d, in a block that starts at %d", position, index, start)
		}
	}
}

func TestBlockShuffleHonoursWeights(t *testing.T) {
	b := inBlocks(30, 100, 8, 10)
	for i := range 100 {
		b.labels[i] = 1
	}
	rare := 0
	for _, index := range indices(b.sampler(t, Sampling{Balance: true}), 0) {
		rare += b.labels[index]
	}
	if rare < b.Len()/2-1 || rare > b.Len()/2+1 {
		t.Errorf("%d of %d draws are of the rare class", rare, b.Len())
	}
}
