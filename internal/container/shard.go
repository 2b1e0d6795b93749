package container

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/stoker-ml/stoker/internal/sizing"
	"github.com/stoker-ml/stoker/internal/storage"
)

// shard is one file of a dataset.
type shard struct {
	*index
	entry storage.Entry
	name  string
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
	h, err := openShards().acquire(ctx, s)
	if err != nil {
		return 0, err
	}
	defer h.release()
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
	*buffer = sizing.Resize(*buffer, int(e.size))
	if n, err := s.readAt(ctx, *buffer, e.offset); n < len(*buffer) {
		return damaged(err, "offset %d", e.offset)
	}
	return nil
}

// sniff returns the shard's first bytes, and notes their hash in its index.
func (s *shard) sniff(ctx context.Context) ([]byte, error) {
	h, err := openShards().acquire(ctx, s)
	if err != nil {
		return nil, err
	}
	defer h.release()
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
