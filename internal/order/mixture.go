package order

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"math/bits"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/random"
)

// Mixture is a Population that is several others, numbered one after another.
type Mixture interface {
	Parts() []Part
}

// Part is one source of a Mixture.
type Part struct {
	Population
	Name     string
	Sampling Sampling
	// Weight sets the part's share of an epoch. If it is 0 the part's size does.
	Weight float64
}

// mixWindow is how many neighbouring turns are shuffled, so that no rank always gets the same source.
const mixWindow = 256

// mixture spreads its parts evenly over an epoch. Each part keeps an order of its own, and goes on in it
// from epoch to epoch, so a large source is seen whole before any of it comes again.
type mixture []share

type share struct {
	*Sampler
	// first is the index of the part's first sample, and quota its number of turns in an epoch.
	first, quota int
}

func (s *Sampler) mix(ctx context.Context, parts []Part, seed int64) error {
	if s.sampling.Balance || s.sampling.ClassWeights != nil || s.sampling.Weights != "" {
		return fault.Errorf(fault.InvalidPipeline, "balance, class_weights and weights go under each source of a mix, not under the mix")
	}
	s.mixture, s.count = make(mixture, len(parts)), 0
	ends, total, first := make([]float64, len(parts)), 0.0, 0
	for i, part := range parts {
		if part.Sampling.Shuffle = part.Sampling.Shuffle || s.sampling.Shuffle; part.Sampling.Subset == nil {
			part.Sampling.Subset, part.Sampling.SubsetSeed = s.sampling.Subset, s.sampling.SubsetSeed
		}
		if part.Sampling.reach = max(s.sampling.GroupByLength, s.sampling.reach); part.Sampling.GroupByLength > 0 {
			return fault.Errorf(fault.InvalidPipeline, "group_by_length goes under the mix, not under its source %s", part.Name)
		}
		own := random.New(seed, random.Sampling).Fork(i)
		sampler, err := NewSampler(ctx, part.Population, part.Sampling, int64(own.Uint64()))
		if err != nil {
			return fmt.Errorf("source %s of the mix: %w", part.Name, err)
		}
		s.mixture[i] = share{Sampler: sampler, first: first}
		first, s.count = first+part.Len(), s.count+sampler.EpochSize()
		total += cmp.Or(part.Weight, float64(sampler.EpochSize()))
		ends[i] = total
	}
	given := 0
	for i, part := range parts {
		quota := int(math.Round(ends[i]/total*float64(s.turns()))) - given
		if quota == 0 {
			return fault.Errorf(fault.InvalidPipeline, "source %s of the mix would get none of an epoch's %d samples; raise its weight or epoch_size", part.Name, s.turns())
		}
		s.mixture[i].quota, given = quota, given+quota
	}
	return nil
}

// turns is the number of draws in an epoch, leaving out the repeats.
func (s *Sampler) turns() int { return (s.EpochSize() + s.sampling.Repeat - 1) / s.sampling.Repeat }

// mixedAt returns the sample of a turn.
func (s *Sampler) mixedAt(epoch, turn int) int {
	turns := s.turns()
	if turn %= turns; s.sampling.Shuffle {
		start := turn - turn%mixWindow
		stream := s.shuffles.Fork(epoch, start)
		turn = start + permute(turn-start, min(mixWindow, turns-start), stream.Uint64())
	}
	// Each part takes its turns at even steps from those that the parts before it left.
	for i := 0; ; i++ {
		part := s.mixture[i]
		high, low := bits.Mul64(uint64(turn), uint64(part.quota))
		taken, progress := bits.Div64(high, low, uint64(turns))
		if int(progress)+part.quota >= turns {
			place := epoch*part.quota + int(taken)
			return part.first + part.At(place/part.EpochSize(), place%part.EpochSize()).Index
		}
		turn, turns = turn-int(taken), turns-part.quota
	}
}

func (m mixture) identify(hash io.Writer) {
	for _, part := range m {
		_, _ = fmt.Fprintln(hash, part.quota, part.Fingerprint()) // a hash does not fail
	}
}

func (m mixture) memory() (bytes int64) {
	for _, part := range m {
		bytes += part.Memory()
	}
	return bytes
}
