package container

import (
	"context"
	"io"
	"sync"

	"github.com/stoker-ml/stoker/internal/storage"
)

// partSize is how much of a remote shard one request asks for.
const partSize = 1 << 20

// download reads a range of a remote shard in order, with several requests under way.
type download struct {
	ctx    context.Context
	cancel context.CancelFunc
	shard  *shard
	// parts[0] is being read, and next is the offset of the first byte not yet asked for.
	parts     []*part
	next, end int64
	requests  sync.WaitGroup
}

type part struct {
	buffer, unread []byte
	err            error
	done           chan struct{}
}

func startDownload(ctx context.Context, s *shard, from, end int64, ahead int) *download {
	d := &download{shard: s, next: from, end: end}
	d.ctx, d.cancel = context.WithCancel(ctx)
	for range ahead + 1 {
		d.request(nil)
	}
	return d
}

func (d *download) request(buffer []byte) {
	offset, size := d.next, min(partSize, d.end-d.next)
	if size <= 0 {
		storage.FreeBuffer(buffer)
		return
	}
	if buffer == nil {
		buffer = storage.NewBuffer(int(size))
	}
	p := &part{buffer: buffer, unread: buffer[:size], done: make(chan struct{})}
	d.parts, d.next = append(d.parts, p), offset+size
	d.requests.Go(func() {
		defer close(p.done)
		if n, err := d.shard.readAt(d.ctx, p.unread, offset); n < len(p.unread) {
			p.err = err
		}
	})
}

func (d *download) Read(into []byte) (int, error) {
	if len(d.parts) == 0 {
		return 0, io.EOF
	}
	p := d.parts[0]
	if <-p.done; p.err != nil {
		return 0, p.err
	}
	n := copy(into, p.unread)
	if p.unread = p.unread[n:]; len(p.unread) == 0 {
		d.parts = d.parts[1:]
		d.request(p.buffer)
	}
	return n, nil
}

func (d *download) close() {
	d.cancel()
	d.requests.Wait()
	for _, p := range d.parts {
		storage.FreeBuffer(p.buffer)
	}
	d.parts = nil
}
