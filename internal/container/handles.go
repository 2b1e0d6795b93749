package container

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/stoker-ml/stoker/internal/storage"
)

// maxOpen is the most files that are kept open, besides those being read.
const maxOpen = 256

// openShards serves every dataset, since the limit on open files is the process's. It takes at most a quarter of that.
var openShards = sync.OnceValue(func() *handles {
	size := max(min(openFileLimit()/4, maxOpen), 1)
	open, _ := simplelru.NewLRU(int(size), func(_ *shard, evicted *handle) { evicted.release() }) // the size is valid
	return &handles{open: open}
})

// handles keeps the shards open that were read last.
type handles struct {
	mutex sync.Mutex
	open  *simplelru.LRU[*shard, *handle]
}

type handle struct {
	object storage.Object
	// users counts the reads under way, and the list of open shards as one.
	users atomic.Int32
}

func (h *handles) acquire(ctx context.Context, s *shard) (*handle, error) {
	h.mutex.Lock()
	found, isOpen := h.open.Get(s)
	if isOpen {
		found.users.Add(1)
	}
	h.mutex.Unlock()
	if isOpen {
		return found, nil
	}
	object, err := storage.Open(ctx, s.entry)
	if err != nil {
		return nil, err
	}
	opened := &handle{object: object}
	opened.users.Store(2)
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.open.Remove(s) // another reader may have opened it meanwhile
	h.open.Add(s, opened)
	return opened, nil
}

func (h *handles) close(shards []*shard) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, s := range shards {
		h.open.Remove(s)
	}
}

func (h *handle) release() {
	if h.users.Add(-1) == 0 {
		_ = h.object.Close() // nothing was written
	}
}
