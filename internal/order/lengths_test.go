package order

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func grouped(t *testing.T, count int, sampling Sampling) (*Sampler, []float32) {
	random, lengths := rand.New(rand.NewPCG(1, 0)), make([]float32, count)
	for i := range lengths {
		lengths[i] = 1 + 19*random.Float32()
	}
	sampler := newSampler(t, make(labels, count), sampling, 5)
	sampler.GroupBy(lengths)
	return sampler, lengths
}

func TestGroupingOnlyReordersDraws(t *testing.T) {
	draws := func(s *Sampler) (all []Draw) {
		for position := range s.EpochSize() {
			all = append(all, s.At(3, position))
		}
		slices.SortFunc(all, func(a, b Draw) int { return cmp.Or(a.Index-b.Index, a.Repeat-b.Repeat) })
		return all
	}
	for _, sampling := range []Sampling{{}, {Shuffle: true}, {Balance: true}, {Shuffle: true, Repeat: 3, EpochSize: 250}, {Subset: []float64{0, 0.5}}} {
		for _, size := range []int{2, 7, 100, 101, 5000} {
			plain := newSampler(t, make(labels, 101), sampling, 5)
			sampling := sampling
			sampling.GroupByLength = size
			if sorted, _ := grouped(t, 101, sampling); !slices.Equal(draws(sorted), draws(plain)) || sorted.Fingerprint() == plain.Fingerprint() {
				t.Errorf("%+v changes the draws, or keeps the fingerprint", sampling)
			}
		}
	}
}

func TestGroupingCutsPaddingAtAnyBatchSize(t *testing.T) {
	sampler, lengths := grouped(t, 10_000, Sampling{Shuffle: true, GroupByLength: 2048})
	for _, size := range []int{7, 32, 48} {
		var used, padded float32
		for batch := range slices.Chunk(indices(sampler, 0), size) {
			var longest float32
			for _, index := range batch {
				used, longest = used+lengths[index], max(longest, lengths[index])
			}
			padded += longest * float32(len(batch))
		}
		// Without grouping, 40 to 47% is padding.
		if share := 1 - used/padded; share > 0.06 {
			t.Errorf("batches of %d are %.0f%% padding", size, 100*share)
		}
	}
}

func TestGroupingDropsNoLengthMoreOftenThanAnother(t *testing.T) {
	sampler, lengths := grouped(t, 100, Sampling{Shuffle: true, GroupByLength: 2048})
	var fifths [5]int
	for epoch := range 1000 {
		fifths[int((lengths[sampler.At(epoch, 99).Index]-1)/19*5)]++
	}
	if slices.Min(fifths[:]) < 100 {
		t.Errorf("the last sample's length, by fifths: %v", fifths)
	}
}
