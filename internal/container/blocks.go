package container

import (
	"context"
	"errors"
	"slices"
	"sort"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/order"
)

// These decide the order of a shuffle, so changing one changes users' batches.
const (
	// compressedChunk is the size of a chunk of a compressed shard or a row group, give or take a sample.
	compressedChunk = 256 << 10
	maxChunk        = 16 << 20
	// laneMemory is what the lanes of an automatic shuffle may hold open, over all ranks.
	laneMemory = 320 << 20
	// A block that two lanes share is read twice, so each lane gets blocksPerLane, unless that leaves fewer than fewLanes.
	blocksPerLane = 8
	fewLanes      = 8
)

// laneCounts are those that the usual world sizes divide.
var laneCounts = []int{1, 2, 4, 8, 16, 24, 48, 96, 192}

// chunker is the part of a Format that reads shards in chunks.
type chunker interface {
	// cut sets the cuts and strands of a shard that has samples, and returns its blocks.
	cut(s *shard) []block
	// chunksOf visits the chunks that reading a sample needs.
	chunksOf(d *Dataset, s *shard, row int, visit func(chunk int))
	openCursor(d *Dataset, s *shard, strand int) (cursor, error)
}

// block is a run of samples that a shuffle reads from front to back.
type block struct {
	samples int
	// bytes is its size, chunkBytes that of a typical chunk, and cursorBytes what a cursor in it holds.
	bytes, chunkBytes, cursorBytes int64
	// passes is the number of places at which it is read at once.
	passes int
}

func (s *shard) chunkAt(place int64) int {
	return sort.Search(len(s.cuts), func(i int) bool { return s.cuts[i] > place }) - 1
}

func (s *shard) strandOf(chunk int) int {
	return sort.Search(len(s.strands), func(i int) bool { return s.strands[i].end > chunk })
}

func (d *Dataset) cutIntoChunks() {
	d.cache = newCache(d)
	for _, s := range d.shards {
		if s.Samples > 0 {
			d.blocks = append(d.blocks, d.config.Format.cut(s)...)
		}
		if s.Damage != "" && s.Samples > 0 {
			d.blocks[len(d.blocks)-1].samples++
		} else if s.Damage != "" {
			d.blocks = append(d.blocks, block{samples: 1, bytes: 1})
		}
	}
	d.cache.limits = d.limits(1, maxChunk/windowsKept)
}

// windowsKept is how many windows of each lane the cache holds. A chunk that straddles two windows
// may go unused for both of them, in which time every other lane can touch three.
const windowsKept = 3

// largest has the largest of each measure among the blocks, and all their bytes.
func (d *Dataset) largest() (most block) {
	for _, b := range d.blocks {
		most = block{bytes: most.bytes + b.bytes, chunkBytes: max(most.chunkBytes, b.chunkBytes),
			cursorBytes: max(most.cursorBytes, b.cursorBytes), passes: max(most.passes, b.passes)}
	}
	return most
}

func (d *Dataset) limits(lanes int, buffer int64) limits {
	most := d.largest()
	l := limits{
		idleBytes: windowsKept*buffer + 2*int64(lanes*most.passes)*most.chunkBytes,
		cursors:   (lanes + lanes/8 + 1) * most.passes, partsAhead: max(16/lanes, 1),
	}
	l.chunksBehind = int(l.idleBytes / int64(lanes) / most.chunkBytes)
	// Reading ahead into the next epoch can open a block a second time.
	l.memory = min(l.idleBytes, most.bytes)*3/2 + int64(min(l.cursors, 2*len(d.blocks)*most.passes))*most.cursorBytes
	return l
}

// lanes depends only on the pipeline and the data, as the order must.
func (d *Dataset) lanes() int {
	if d.config.Lanes > 0 {
		return d.config.Lanes
	}
	most := d.largest()
	affordable := int(laneMemory / (int64(most.passes) * (most.cursorBytes + 2*most.chunkBytes)))
	wanted := max(len(d.blocks)/blocksPerLane, min(len(d.blocks), fewLanes))
	above, _ := slices.BinarySearch(laneCounts, min(affordable, wanted)+1)
	return laneCounts[max(above-1, 0)]
}

// Chunked is a dataset that is read in chunks, ahead of its samples' use.
type Chunked struct{ *Dataset }

// Chunked reports whether some shard is compressed, remote or Parquet. Only then may the Chunked be used.
func (d *Dataset) Chunked() (Chunked, bool) { return Chunked{d}, d.cache != nil }

// Interleave sizes the cache for a block shuffle, and describes the blocks. It is called before any sample is read.
func (d Chunked) Interleave(reach int) order.Blocks {
	layout := order.Blocks{Starts: []int{0}, Lanes: d.lanes()}
	window, mixesPoorly := d.config.ShuffleBuffer/int64(layout.Lanes), false
	for i, b := range d.blocks {
		layout.Starts = append(layout.Starts, layout.Starts[i]+b.samples)
		layout.Windows = append(layout.Windows, int(min(max(window/(b.bytes/int64(b.samples)+1), 1), int64(b.samples))))
		mixesPoorly = mixesPoorly || layout.Lanes < fewLanes && b.bytes > window
	}
	if mixesPoorly {
		d.log.Warn("few blocks can be read side by side, so data that is sorted by class mixes poorly; raise shuffle_buffer or interleave",
			"blocks", len(d.blocks), "interleave", layout.Lanes)
	}
	d.cache.limits = d.limits(layout.Lanes, d.config.ShuffleBuffer+int64(reach)*(d.largest().bytes/int64(d.samples))/2)
	return layout
}

// Fetch loads the chunks of some samples, and keeps them until release is called.
func (d Chunked) Fetch(ctx context.Context, indices []int) (release func(), err error) {
	pinned := make([]*chunk, 0, len(indices))
	for _, index := range indices {
		if s, row := d.find(index); row < s.Samples && !s.direct() {
			d.config.Format.chunksOf(d.Dataset, s, row, func(number int) { pinned = append(pinned, d.cache.pin(s, number)) })
		}
	}
	release = func() {
		for _, c := range pinned {
			d.cache.unpin(c)
		}
	}
	for _, c := range pinned {
		select {
		case <-c.done:
			err = c.err
		case <-ctx.Done():
			err = fault.Interruption(ctx)
		}
		if _, isBad := errors.AsType[*fault.SampleError](err); err != nil && !isBad {
			release()
			return nil, err
		}
	}
	return release, nil
}
