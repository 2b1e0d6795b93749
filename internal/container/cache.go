package container

import (
	"container/list"
	"slices"
	"sync"

	"github.com/stoker-ml/stoker/internal/storage"
)

// content is what a chunk holds: bytes of a stream, or the cells of some rows.
type content struct {
	data  []byte
	cells []cell
	// inPlace is the size of the cells that were left in their file.
	inPlace int64
}

// size counts the cells left in their file too, so that the number of chunks kept stays small.
func (c *content) size() int64 { return int64(len(c.data)) + c.inPlace + cellSize*int64(len(c.cells)) }

// extend returns more bytes at the end of data.
func (c *content) extend(more int) []byte {
	start := len(c.data)
	if start+more > cap(c.data) {
		larger := storage.NewBuffer(start + more)
		copy(larger, c.data)
		storage.FreeBuffer(c.data)
		c.data = larger
	}
	c.data = c.data[:start+more]
	return c.data[start:]
}

type chunkKey struct {
	shard  *shard
	number int
}

// chunk is the unit of loading. Its content and error may be read once done is closed, for as long as it is pinned.
type chunk struct {
	chunkKey
	*content
	err  error
	done chan struct{}

	pins   int
	loaded bool
	idle   *list.Element
}

// strand is a run of chunks that can be read only from its start.
type strand struct {
	first, end int
	// wanted lists, in order, the chunks that wait to be loaded. A goroutine does so while loading is true.
	wanted  []int
	loading bool
}

// cursor reads the chunks of one strand in order.
type cursor interface {
	read(number int, into *content) error
	close()
}

// openCursor is a cursor with the chunk that it reads next.
type openCursor struct {
	cursor
	strand *strand
	next   int
}

// limits bounds what a cache holds besides pinned chunks.
type limits struct {
	idleBytes int64
	cursors   int
	// chunksBehind is how many chunks are kept of those that a cursor passes on its way to a wanted one.
	chunksBehind int
	partsAhead   int
	// memory is about what all that comes to.
	memory int64
}

// cache loads chunks on goroutines of its own, and keeps those that were used last.
// What it keeps changes only the speed: anything can be loaded again.
type cache struct {
	dataset *Dataset
	limits  limits
	loaders sync.WaitGroup

	mutex  sync.Mutex
	chunks map[chunkKey]*chunk
	// idle and parked hold the chunks and cursors that are not in use, the oldest first.
	idle      list.List
	idleBytes int64
	parked    []*openCursor
}

func newCache(d *Dataset) *cache {
	return &cache{dataset: d, chunks: map[chunkKey]*chunk{}}
}

// pin returns a chunk, and has it loaded if need be.
func (c *cache) pin(s *shard, number int) *chunk {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	found := c.chunks[chunkKey{s, number}]
	if found == nil {
		found = c.add(s, number)
		at := s.strandOf(number)
		strand := &s.strands[at]
		place, _ := slices.BinarySearch(strand.wanted, number)
		if strand.wanted = slices.Insert(strand.wanted, place, number); !strand.loading {
			strand.loading = true
			c.loaders.Go(func() { c.load(s, at) })
		}
	}
	if found.pins++; found.idle != nil {
		c.wake(found)
	}
	return found
}

func (c *cache) unpin(used *chunk) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	used.pins--
	c.rest(used)
}

func (c *cache) add(s *shard, number int) *chunk {
	added := &chunk{chunkKey: chunkKey{s, number}, done: make(chan struct{})}
	c.chunks[added.chunkKey] = added
	return added
}

func (c *cache) wake(idle *chunk) {
	c.idle.Remove(idle.idle)
	idle.idle, c.idleBytes = nil, c.idleBytes-idle.size()
}

// rest makes a chunk idle if nobody needs it, at the cost of the oldest. A failure is forgotten, so that it is tried again.
func (c *cache) rest(unused *chunk) {
	switch {
	case unused.pins > 0 || !unused.loaded:
		return
	case unused.err != nil:
		delete(c.chunks, unused.chunkKey)
		return
	}
	unused.idle, c.idleBytes = c.idle.PushBack(unused), c.idleBytes+unused.size()
	for c.idleBytes > c.limits.idleBytes {
		oldest := c.idle.Front().Value.(*chunk)
		c.wake(oldest)
		delete(c.chunks, oldest.chunkKey)
		storage.FreeBuffer(oldest.data)
	}
}

// load reads a strand until none of its chunks is wanted.
func (c *cache) load(s *shard, at int) {
	strand := &s.strands[at]
	for open, more := c.choose(strand, nil); more; open, more = c.choose(strand, open) {
		err := c.dataset.life.Err()
		if err == nil && open.cursor == nil {
			open.cursor, err = c.dataset.config.Format.openCursor(c.dataset, s, at)
		}
		loaded := new(content)
		if err == nil {
			err = open.read(open.next, loaded)
		}
		if err != nil {
			c.fail(s, strand, open.next, err)
			open.next = strand.end
			continue
		}
		c.publish(s, strand, open.next, loaded)
		open.next++
	}
}

// choose parks the cursor that was in use, and takes the one nearest before the strand's first wanted chunk.
func (c *cache) choose(strand *strand, used *openCursor) (chosen *openCursor, more bool) {
	var spent []*openCursor
	defer func() {
		for _, open := range spent {
			if open.cursor != nil {
				open.close()
			}
		}
	}()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if used != nil && used.next == strand.end {
		spent = append(spent, used)
	} else if used != nil {
		c.parked = append(c.parked, used)
	}
	if strand.loading = len(strand.wanted) > 0; strand.loading {
		chosen = &openCursor{strand: strand, next: strand.first}
		for _, open := range c.parked {
			if open.strand == strand && open.next <= strand.wanted[0] && open.next >= chosen.next {
				chosen = open
			}
		}
		c.parked = slices.DeleteFunc(c.parked, func(open *openCursor) bool { return open == chosen })
	}
	surplus := max(len(c.parked)-c.limits.cursors, 0)
	spent = append(spent, c.parked[:surplus]...)
	c.parked = slices.Delete(c.parked, 0, surplus)
	return chosen, strand.loading
}

// publish hands a chunk to those who wait for it. One that was only passed is kept if it is near a wanted one.
func (c *cache) publish(s *shard, strand *strand, number int, loaded *content) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	found := c.chunks[chunkKey{s, number}]
	if found == nil && strand.wanted[0]-number <= c.limits.chunksBehind {
		found = c.add(s, number)
	}
	if found == nil || found.loaded {
		storage.FreeBuffer(loaded.data)
		return
	}
	strand.wanted = slices.DeleteFunc(strand.wanted, func(wanted int) bool { return wanted == number })
	c.finish(found, loaded, nil)
}

// fail gives an error to the wanted chunks that lie behind the one that could not be read.
func (c *cache) fail(s *shard, strand *strand, number int, err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	reachable, _ := slices.BinarySearch(strand.wanted, number)
	for _, wanted := range strand.wanted[reachable:] {
		c.finish(c.chunks[chunkKey{s, wanted}], nil, err)
	}
	strand.wanted = strand.wanted[:reachable]
}

func (c *cache) finish(done *chunk, loaded *content, err error) {
	done.content, done.err, done.loaded = loaded, err, true
	close(done.done)
	c.rest(done)
}

// close frees everything, once the dataset's life has ended.
func (c *cache) close() {
	c.loaders.Wait()
	for _, open := range c.parked {
		open.close()
	}
	c.parked, c.idleBytes = nil, 0
	c.idle.Init()
	clear(c.chunks)
}
