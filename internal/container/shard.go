package container

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/zeebo/xxh3"

	"github.com/stoker-ml/stoker/internal/storage"
)

// shard is one file of a dataset.
type shard struct {
	*index
	entry   storage.Entry
	name    string
	handles *handles
	// first is the index of its first sample in the dataset.
	first int
	// unverified is true until the shard's first bytes have been compared with a portable index.
	unverified atomic.Bool

	// cuts holds where each chunk starts, and where the last ends: in rows for Parquet, and otherwise in bytes.
	cuts    []int64
	strands []strand
}

func (s *shard) String() string { return storage.Redact(s.entry.Location) }
func (s *shard) remote() bool   { return storage.IsRemote(s.entry.Location) }

// direct reports whether any sample can be read cheaply by itself.
func (s *shard) direct() bool { return s.Compression == plain && s.Groups == nil && !s.remote() }

// readAt is like io.ReaderAt's.
func (s *shard) readAt(ctx context.Context, p []byte, offset int64) (int, error) {
	h, err := s.handles.acquire(ctx, s)
	if err != nil {
		return 0, err
	}
	defer s.handles.release(h)
	if s.unverified.Load() {
		head, err := readHead(ctx, h.object)
		if err != nil {
			return 0, err
		}
		if xxh3.Hash(head) != s.Head {
			return 0, invalid("%s is not the file that the index describes; delete the index and run stoker scan", s)
		}
		s.unverified.Store(false)
	}
	return h.object.ReadAt(ctx, p, offset)
}

// extent is a range of a file.
type extent struct{ offset, size int64 }

// readExtent reads into buffer, which may grow.
func (s *shard) readExtent(ctx context.Context, e extent, buffer *[]byte) error {
	*buffer = slices.Grow((*buffer)[:0], int(e.size))[:e.size]
	if n, err := s.readAt(ctx, *buffer, e.offset); n < len(*buffer) {
		return damaged(err, "offset %d", e.offset)
	}
	return nil
}

// sniff returns the shard's first bytes, and notes their hash in its index.
func (s *shard) sniff(ctx context.Context) ([]byte, error) {
	h, err := s.handles.acquire(ctx, s)
	if err != nil {
		return nil, err
	}
	defer s.handles.release(h)
	head, err := readHead(ctx, h.object)
	s.Head = xxh3.Hash(head)
	return head, err
}

func readHead(ctx context.Context, object storage.Object) ([]byte, error) {
	head := make([]byte, 16<<10)
	n, err := object.ReadAt(ctx, head, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head[:n], err
}

// shardReader binds a shard to a context, for libraries that want an io.ReaderAt.
type shardReader struct {
	ctx   context.Context
	shard *shard
}

func (r shardReader) ReadAt(p []byte, offset int64) (int, error) {
	return r.shard.readAt(r.ctx, p, offset)
}

// maxOpen is how many files a dataset keeps open, besides those being read.
const maxOpen = 128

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

func newHandles() *handles {
	h := new(handles)
	h.open, _ = simplelru.NewLRU(maxOpen, func(_ *shard, evicted *handle) { h.release(evicted) }) // the size is valid
	return h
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

func (*handles) release(h *handle) {
	if h.users.Add(-1) == 0 {
		_ = h.object.Close() // nothing was written
	}
}

func (h *handles) close() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.open.Purge()
}
