// Package order decides which sample comes when, and on which rank. The order is computed and
// never stored, so any position of any epoch is reached in constant time.
package order

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/zeebo/xxh3"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/random"
)

// Sampling is the keys that every source has.
type Sampling struct {
	Shuffle       bool               `param:"shuffle" default:"false" doc:"a new order in each epoch"`
	Subset        []float64          `param:"subset" len:"1,2" min:"0" max:"1" doc:"a fraction of the samples, or a range: [0, 0.9] and [0.9, 1] split a dataset"`
	SubsetSeed    int64              `param:"subset_seed" default:"0" doc:"chooses another subset; the pipeline's seed does not"`
	Balance       bool               `param:"balance" default:"false" doc:"draw every class equally often"`
	ClassWeights  map[string]float64 `param:"class_weights" min:"0" max:"1e30" doc:"the weight of each sample of a class; 1 for classes not named"`
	Weights       params.Path        `param:"weights" doc:"a file with a key and a weight on each line, for every sample"`
	Repeat        int                `param:"repeat" default:"1" min:"1" max:"1024" doc:"how many times in a row each sample comes, augmented differently"`
	EpochSize     int                `param:"epoch_size" default:"auto" min:"1" max:"1e15" doc:"samples in an epoch, over all ranks; by default the dataset's size"`
	GroupByLength int                `param:"group_by_length" min:"2" max:"1048576" doc:"sort this many samples at a time by length, to cut padding; 50 to 100 times the batch of all ranks suits"`
	LengthFrom    string             `param:"length_from" doc:"the field that gives the length, such as a column of durations; by default the first file, or array of varying size"`

	// reach is how far the grouping of a mix moves the samples of this part of it.
	reach int
}

// Check validates what the tags cannot express.
func (s *Sampling) Check() error {
	if len(s.Subset) == 1 {
		s.Subset = []float64{0, s.Subset[0]}
	}
	if s.Subset != nil && s.Subset[0] >= s.Subset[1] {
		return &params.Mistake{Param: "subset", Message: "subset is empty", Suggestion: "give a fraction above 0, or a rising range such as [0.9, 1]"}
	}
	if s.LengthFrom != "" && s.GroupByLength == 0 {
		return &params.Mistake{Param: "length_from", Message: "length_from does nothing alone", Suggestion: "add group_by_length: 2048"}
	}
	return nil
}

// Draw is what stands at one position of an epoch.
type Draw struct {
	Index int
	// Repeat tells apart the appearances of one sample in one epoch.
	Repeat int
}

// Population is what a Sampler draws from.
type Population interface {
	Len() int
	Key(index int) string
	Label(index int) int
	Classes() []string
}

// Sampler is the global order of every epoch.
type Sampler struct {
	sampling          Sampling
	shuffles, samples random.Stream
	count             int
	members           []uint32      // the subset's indices, ascending; nil without a subset
	cumulative        []float64     // running sum of the members' weights; nil without weights
	blocks            *blockShuffle // nil for a full shuffle, or none
	mixture           mixture       // nil unless the population is a Mixture
	grouping          *grouping     // nil without group_by_length
}

// maxListed bounds a population of which something is kept for each sample.
const maxListed = 1 << 30

// NewSampler orders a population, or the subset of it that sampling asks for.
func NewSampler(ctx context.Context, population Population, sampling Sampling, seed int64) (*Sampler, error) {
	s := &Sampler{
		sampling: sampling, count: population.Len(),
		shuffles: random.New(seed, random.Shuffling), samples: random.New(seed, random.Sampling),
	}
	if mixture, mixes := population.(Mixture); mixes {
		return s, s.mix(ctx, mixture.Parts(), seed)
	}
	weighted := sampling.Balance || sampling.ClassWeights != nil || sampling.Weights != ""
	if s.count > maxListed && (weighted || sampling.Subset != nil) {
		return nil, fault.Errorf(fault.InvalidPipeline, "subset and weights list every sample, and %d are more than the limit of %d; choose files instead, and weigh them with a mix", s.count, maxListed)
	}
	if sampling.Subset != nil {
		s.members = subset(population, sampling.Subset[0], sampling.Subset[1], uint64(sampling.SubsetSeed))
		if s.count = len(s.members); s.count == 0 {
			return nil, fault.Errorf(fault.InvalidPipeline, "subset %v of %d samples is empty; widen it", sampling.Subset, population.Len())
		}
	}
	shuffles, reach := sampling.Shuffle || weighted, max(sampling.GroupByLength, sampling.reach)
	if blocked, isBlocked := population.(Blocked); isBlocked && (shuffles || reach > 0) {
		if blocks := blocked.Interleave(reach); shuffles {
			s.blocks = &blockShuffle{Blocks: blocks}
		}
	}
	if weighted {
		return s, s.weigh(ctx, population)
	}
	return s, nil
}

// subset ranks samples by a hash of their keys, so that adding files moves few others across a split.
func subset(population Population, from, to float64, seed uint64) []uint32 {
	hashes, ranked := make([]uint64, population.Len()), make([]uint32, population.Len())
	for i := range ranked {
		hashes[i], ranked[i] = xxh3.HashStringSeed(population.Key(i), seed), uint32(i)
	}
	slices.SortFunc(ranked, func(a, b uint32) int { return cmp.Or(cmp.Compare(hashes[a], hashes[b]), cmp.Compare(a, b)) })
	cut := func(fraction float64) int {
		at := int(math.Round(fraction * float64(len(ranked))))
		for at > 0 && at < len(ranked) && hashes[ranked[at]] == hashes[ranked[at-1]] {
			at++ // a file that is listed twice stays on one side
		}
		return at
	}
	members := slices.Clone(ranked[cut(from):cut(to)])
	slices.Sort(members)
	return members
}

// member is the index in the population of the i-th sample that can be drawn.
func (s *Sampler) member(i int) int {
	if s.members == nil {
		return i
	}
	return int(s.members[i])
}

// memberAt is the member whose weight covers a point of the running sum.
func (s *Sampler) memberAt(point float64) int {
	return sort.Search(s.count-1, func(i int) bool { return s.cumulative[i] > point })
}

// Fingerprint identifies the order, given the population and the seed.
func (s *Sampler) Fingerprint() uint64 {
	hash := xxh3.New()
	// Weights always shuffle. A hash does not fail.
	_, _ = fmt.Fprint(hash, s.sampling.Shuffle || s.cumulative != nil, s.sampling.Repeat, s.EpochSize())
	_ = binary.Write(hash, binary.LittleEndian, s.members)
	_ = binary.Write(hash, binary.LittleEndian, s.cumulative)
	s.mixture.identify(hash)
	if s.blocks != nil {
		_, _ = fmt.Fprint(hash, s.blocks.Starts, s.blocks.Windows, s.blocks.Lanes)
	}
	if s.grouping != nil {
		_, _ = fmt.Fprint(hash, s.sampling.GroupByLength)
		_ = binary.Write(hash, binary.LittleEndian, s.grouping.lengths)
	}
	return hash.Sum64()
}

// EpochSize is the number of positions in an epoch.
func (s *Sampler) EpochSize() int { return cmp.Or(s.sampling.EpochSize, s.count) }

// Memory is the number of bytes that the sampler holds.
func (s *Sampler) Memory() int64 {
	bytes := 4*len(s.members) + 8*len(s.cumulative)
	if s.grouping != nil {
		bytes += 4*len(s.grouping.lengths) + 16*poolsKept*min(s.sampling.GroupByLength, s.EpochSize())
	}
	return int64(bytes) + s.mixture.memory()
}

// At returns the draw at a position of an epoch.
func (s *Sampler) At(epoch, position int) Draw {
	if s.grouping != nil {
		return s.groupedAt(epoch, position)
	}
	return s.drawnAt(epoch, position)
}

// drawnAt is At before any grouping by length.
func (s *Sampler) drawnAt(epoch, position int) Draw {
	turn, repeat := position/s.sampling.Repeat, position%s.sampling.Repeat
	if s.mixture != nil {
		return Draw{Index: s.mixedAt(epoch, turn), Repeat: position}
	}
	lap, member := turn/s.count, turn%s.count
	switch {
	case s.blocks != nil:
		member = s.interleaved(epoch, lap, member)
	case s.cumulative != nil:
		stream := s.samples.Fork(epoch, turn)
		member = s.memberAt(stream.Uniform(0, s.cumulative[s.count-1]))
	case s.sampling.Shuffle:
		stream := s.shuffles.Fork(epoch, lap)
		member = permute(member, s.count, stream.Uint64())
	}
	if s.cumulative != nil {
		return Draw{Index: s.member(member), Repeat: position}
	}
	return Draw{Index: s.member(member), Repeat: lap*s.sampling.Repeat + repeat}
}

// IsPlain reports whether every sample comes once, in the source's own order.
func (s Sampling) IsPlain() bool { return params.Changed(&s) == nil }
