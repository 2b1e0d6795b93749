package order

import (
	"cmp"
	"slices"
	"sync"

	"github.com/stoker-ml/stoker/internal/sizing"
)

// grouping sorts each pool, which is a run of an epoch's order, by length. Half of a pool rises and half falls,
// so neighbours are alike across pools too, and batches of any size on any number of ranks are padded little.
type grouping struct {
	// lengths is indexed by sample.
	lengths []float32

	mutex sync.Mutex
	// recent keeps the pools in use, the latest first.
	recent []*pool
}

const poolsKept = 4

type pool struct {
	epoch, first int
	draws        func() []Draw
}

// Groups reports whether the sampler needs GroupBy before it is used.
func (s *Sampler) Groups() bool { return s.sampling.GroupByLength > 0 }

// GroupBy gives the sampler each sample's length.
func (s *Sampler) GroupBy(lengths []float32) { s.grouping = &grouping{lengths: lengths} }

// poolAround returns the bounds of a position's pool. Pools differ in size by one at most, so the last is no stub.
func (s *Sampler) poolAround(position int) (first, end int) {
	pools := sizing.CeilDiv(s.EpochSize(), s.sampling.GroupByLength)
	size, larger := s.EpochSize()/pools, s.EpochSize()%pools
	if edge := larger * (size + 1); position >= edge {
		first = position - (position-edge)%size
		return first, first + size
	}
	first = position - position%(size+1)
	return first, first + size + 1
}

func (s *Sampler) groupedAt(epoch, position int) Draw {
	g := s.grouping
	first, end := s.poolAround(position)
	g.mutex.Lock()
	at := slices.IndexFunc(g.recent, func(p *pool) bool { return p.epoch == epoch && p.first == first })
	if at < 0 {
		draws := sync.OnceValue(func() []Draw { return s.sortPool(epoch, first, end) })
		at, g.recent = 0, slices.Insert(g.recent[:min(len(g.recent), poolsKept-1)], 0, &pool{epoch, first, draws})
	}
	found := g.recent[at]
	g.mutex.Unlock()
	return found.draws()[position-first]
}

func (s *Sampler) sortPool(epoch, first, end int) []Draw {
	draws := make([]Draw, end-first)
	for i := range draws {
		draws[i] = s.drawnAt(epoch, first+i)
	}
	lengths := s.grouping.lengths
	slices.SortStableFunc(draws[:len(draws)/2], func(a, b Draw) int { return cmp.Compare(lengths[a.Index], lengths[b.Index]) })
	slices.SortStableFunc(draws[len(draws)/2:], func(a, b Draw) int { return cmp.Compare(lengths[b.Index], lengths[a.Index]) })
	if !s.sampling.Shuffle {
		return draws
	}
	// Each epoch starts somewhere else on the way up and down, so that last_batch: drop does not always lose the shortest.
	stream := s.samples.Fork(epoch)
	start := stream.IntN(len(draws))
	return slices.Concat(draws[start:], draws[:start])
}
