package order

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/params"
)

// labels is a population of the classes a, b and c.
type labels []int

func (l labels) Len() int            { return len(l) }
func (labels) Key(index int) string  { return fmt.Sprintf("file %d", index) }
func (l labels) Label(index int) int { return l[index] }
func (labels) Classes() []string     { return []string{"a", "b", "c"} }

func newSampler(t *testing.T, population labels, sampling Sampling, seed int64) *Sampler {
	t.Helper()
	sampling.Repeat = max(sampling.Repeat, 1)
	sampler, err := NewSampler(t.Context(), population, sampling, seed)
	if err != nil {
		t.Fatal(err)
	}
	return sampler
}

func indices(s *Sampler, epoch int) []int {
	order := make([]int, s.EpochSize())
	for position := range order {
		order[position] = s.At(epoch, position).Index
	}
	return order
}

func sorted(values []int) []int { return slices.Sorted(slices.Values(values)) }

// wantChance fails if Pearson's statistic is more than five standard deviations from what chance gives.
func wantChance(t *testing.T, what string, counts []int, expected func(cell int) float64, freedom float64) {
	t.Helper()
	statistic := 0.0
	for cell, count := range counts {
		if want := expected(cell); want > 0 || count > 0 {
			statistic += math.Pow(float64(count)-want, 2) / want
		}
	}
	if math.Abs(statistic-freedom) > 5*math.Sqrt(2*freedom) {
		t.Errorf("%s: chi-squared is %.0f with %.0f degrees of freedom", what, statistic, freedom)
	}
}

func TestShuffleIsAPermutation(t *testing.T) {
	for _, size := range []int{1, 2, 3, 255, 256, 257, 1024, 1025, 5000} {
		population := make(labels, size)
		if got := indices(newSampler(t, population, Sampling{Shuffle: true}, 1), 3); !slices.Equal(sorted(got), indices(newSampler(t, population, Sampling{}, 1), 3)) {
			t.Errorf("%d samples come as %v", size, got)
		}
	}
}

func TestShuffleMixesDataSortedByClass(t *testing.T) {
	const classes, each = 100, 1000
	shuffle := func(seed int64, epoch int) []int {
		return indices(newSampler(t, make(labels, classes*each), Sampling{Shuffle: true}, seed), epoch)
	}
	order, nextEpoch, nextSeed := shuffle(0, 1), shuffle(0, 2), shuffle(1, 0)
	for name, other := range map[string]func(position int) int{
		"the position":          func(position int) int { return position },
		"the next sample":       func(position int) int { return order[(position+1)%len(order)] },
		"the next epoch":        func(position int) int { return nextEpoch[position] },
		"another seed's epochs": func(position int) int { return nextSeed[position] },
	} {
		counts := make([]int, classes*classes)
		for position, index := range order {
			counts[index/each*classes+other(position)/each]++
		}
		wantChance(t, "class against "+name, counts, func(int) float64 { return each / classes }, (classes-1)*(classes-1))
	}
}

func TestEveryOrderOfATinyDatasetIsAsLikely(t *testing.T) {
	sampler, seen := newSampler(t, make(labels, 5), Sampling{Shuffle: true}, 0), map[[5]int]int{}
	for epoch := range 120 * 30 {
		seen[[5]int(indices(sampler, epoch))]++
	}
	wantChance(t, "orders", slices.Collect(maps.Values(seen)), func(int) float64 { return 30 }, 119)
}

func weightsFile(t *testing.T, text string) params.Path {
	path := filepath.Join(t.TempDir(), "weights.txt")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return params.Path(path)
}

func TestWeights(t *testing.T) {
	population := labels{0, 0, 0, 1, 2}
	file := weightsFile(t, "file 0 1\nfile 1 0\nfile 2 5\nfile 3 4\nfile 4 0\n")
	for name, test := range map[string]struct {
		sampling Sampling
		want     []float64
	}{
		"balance":       {Sampling{Balance: true}, []float64{1. / 9, 1. / 9, 1. / 9, 1. / 3, 1. / 3}},
		"class weights": {Sampling{ClassWeights: map[string]float64{"b": 7, "c": 0}}, []float64{.1, .1, .1, .7, 0}},
		"a file":        {Sampling{Weights: file}, []float64{.1, 0, .5, .4, 0}},
		"a product":     {Sampling{Weights: file, Balance: true}, []float64{1. / 18, 0, 5. / 18, 12. / 18, 0}},
	} {
		test.sampling.EpochSize = 50_000
		counts := make([]int, len(population))
		for _, index := range indices(newSampler(t, population, test.sampling, 0), 0) {
			counts[index]++
		}
		wantChance(t, name, counts, func(index int) float64 { return 50_000 * test.want[index] }, 4)
	}
}

func TestImpossibleSamplingIsRefused(t *testing.T) {
	for phrase, sampling := range map[string]Sampling{
		"is no class":            {ClassWeights: map[string]float64{"d": 1}},
		"add up to 0":            {ClassWeights: map[string]float64{"a": 0}},
		`no weight for "file 1"`: {Weights: weightsFile(t, "file 0 1")},
		"is empty":               {Subset: []float64{0, 0.1}},
	} {
		if _, err := NewSampler(t.Context(), labels{0, 0}, sampling, 0); fault.ReasonOf(err) != fault.InvalidPipeline || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want %q", err, phrase)
		}
	}
}

func TestRepeatsComeInARowAndKeepTheEpochsLength(t *testing.T) {
	var want []int
	for _, index := range indices(newSampler(t, make(labels, 20), Sampling{Shuffle: true}, 0), 2) {
		want = append(want, index, index, index)
	}
	if got := indices(newSampler(t, make(labels, 20), Sampling{Shuffle: true, Repeat: 3}, 0), 2); !slices.Equal(got, want[:20]) {
		t.Errorf("got %v, want %v", got, want[:20])
	}
}

func TestALongEpochGoesThroughTheDataInLaps(t *testing.T) {
	order := indices(newSampler(t, make(labels, 20), Sampling{Shuffle: true, EpochSize: 40}, 0), 0)
	if slices.Equal(order[:20], order[20:]) || !slices.Equal(sorted(order[:20]), sorted(order[20:])) {
		t.Errorf("got %v", order)
	}
}

func TestSubsetsSplitTheData(t *testing.T) {
	part := func(size int, from, to float64, subsetSeed, seed int64) []int {
		return sorted(indices(newSampler(t, make(labels, size), Sampling{Subset: []float64{from, to}, SubsetSeed: subsetSeed, Shuffle: true}, seed), 0))
	}
	train, held := part(1000, 0, 0.9, 0, 1), part(1000, 0.9, 1, 0, 2)
	if len(held) != 100 || !slices.Equal(sorted(slices.Concat(train, held)), part(1000, 0, 1, 0, 0)) {
		t.Errorf("%d and %d samples are no split of 1000", len(train), len(held))
	}
	if slices.Equal(held, part(1000, 0.9, 1, 1, 2)) {
		t.Error("subset_seed changes nothing")
	}
	grown := part(1010, 0.9, 1, 0, 0)
	if moved := slices.DeleteFunc(held, func(index int) bool { return slices.Contains(grown, index) }); len(moved) > 10 {
		t.Errorf("10 more files moved %d others", len(moved))
	}
}

// windows is a population that is too large to list.
type windows struct{ labels }

func (windows) Len() int { return 1<<32 + 5 }

func TestOnlyPlainOrdersTakeBillionsOfSamples(t *testing.T) {
	for _, sampling := range []Sampling{{Subset: []float64{0, 0.5}}, {Balance: true}} {
		if _, err := NewSampler(t.Context(), windows{}, sampling, 0); fault.ReasonOf(err) != fault.InvalidPipeline {
			t.Errorf("%+v: %v", sampling, err)
		}
	}
	if sampler, err := NewSampler(t.Context(), windows{}, Sampling{Repeat: 1}, 0); err != nil || sampler.At(0, 1<<32).Index != 1<<32 {
		t.Errorf("the last windows cannot be reached: %v", err)
	}
}
