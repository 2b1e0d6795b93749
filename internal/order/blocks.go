package order

import (
	"sort"
	"sync/atomic"

	"github.com/stoker-ml/stoker/internal/random"
)

// Blocks describes data that is cheap to read only in runs, such as compressed shards.
type Blocks struct {
	// Starts holds the index of each block's first sample, and then the number of samples.
	Starts []int
	// Windows holds, for each block, how many neighbouring samples can be read in any order.
	Windows []int
	// Lanes is how many blocks are read side by side.
	Lanes int
}

// Blocked is a Population that cannot afford a full shuffle.
type Blocked interface {
	// Interleave readies it for being read in the order of a block shuffle, and describes its blocks.
	// Grouping by length may then move a sample by up to reach places.
	Interleave(reach int) Blocks
}

// blockShuffle lays the shuffled blocks end to end and cuts them into lanes of equal length, which take turns.
// Each lane goes through its blocks front to back, shuffling within windows. Ranks take turns too, so a rank
// meets only one lane in gcd(lanes, world size), though the order knows nothing of ranks.
type blockShuffle struct {
	Blocks
	// recent keeps the laps in use, of which there are several when batches straddle them.
	recent [4]atomic.Pointer[lap]
}

// lap is one pass over the data. It has a ticket for each draw, and tickets ascend with the samples' indices.
type lap struct {
	epoch, number int
	random        random.Stream
	// shift places the tickets among the weights.
	shift float64
	// blocks is in shuffled order.
	blocks []placedBlock
}

type placedBlock struct {
	// end is the number of tickets in this block and those before it.
	end                  int
	first, count, window int
}

// memberOf is the member that a ticket draws. With weights, tickets are evenly spaced along their sum.
func (s *Sampler) memberOf(l *lap, ticket int) int {
	if s.cumulative == nil {
		return ticket
	}
	return s.memberAt((float64(ticket) + l.shift) / float64(s.count) * s.cumulative[s.count-1])
}

func (s *Sampler) lap(epoch, number int) *lap {
	slot := &s.blocks.recent[(2*epoch+number)%len(s.blocks.recent)]
	if l := slot.Load(); l != nil && l.epoch == epoch && l.number == number {
		return l
	}
	l := &lap{epoch: epoch, number: number, random: s.shuffles.Fork(epoch, number), blocks: make([]placedBlock, len(s.blocks.Windows))}
	l.shift = l.random.Float()
	firstTicket := func(index int) int {
		return sort.Search(s.count, func(ticket int) bool { return s.member(s.memberOf(l, ticket)) >= index })
	}
	key, end := l.random.Uint64(), 0
	for place := range l.blocks {
		block := permute(place, len(l.blocks), key)
		from, to := s.blocks.Starts[block], s.blocks.Starts[block+1]
		first := firstTicket(from)
		count := firstTicket(to) - first
		end += count
		// A subset or weights thin a block out or fill it in, and a window must still span as many samples.
		l.blocks[place] = placedBlock{end: end, first: first, count: count, window: max(s.blocks.Windows[block]*count/(to-from), 1)}
	}
	slot.Store(l)
	return l
}

// interleaved returns the member that is drawn at a turn of a lap.
func (s *Sampler) interleaved(epoch, number, turn int) int {
	l, lanes := s.lap(epoch, number), s.blocks.Lanes
	laneStart := func(lane int) int { return lane*(s.count/lanes) + min(lane, s.count%lanes) }
	lane := turn % lanes
	at := laneStart(lane) + turn/lanes
	block := l.blocks[sort.Search(len(l.blocks), func(i int) bool { return l.blocks[i].end > at })]

	// Of a block that two lanes share, the later lane reads the front. So no lane starts by skipping into a block.
	from, to := max(laneStart(lane), block.end-block.count), min(laneStart(lane+1), block.end)
	first := block.first + block.end - to
	return s.memberOf(l, first+permuteInWindows(at-from, to-from, block.window, l.random.Fork(first)))
}

// permuteInWindows moves thing i of n by less than a window. The windows' edges are random,
// so that they differ between epochs and lanes do not all start a new one at once.
func permuteInWindows(i, n, window int, stream random.Stream) int {
	if n <= window {
		return permute(i, n, stream.Uint64())
	}
	edge := i - (i+stream.IntN(window))%window
	from, to := max(edge, 0), min(edge+window, n)
	stream = stream.Fork(from)
	return from + permute(i-from, to-from, stream.Uint64())
}
