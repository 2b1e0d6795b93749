package executor

import (
	"cmp"
	"context"
	"sync/atomic"
)

// limit is how many batches a stage may hold, and how many bytes. The advisor moves both.
type limit struct {
	count, bytes atomic.Int64
	// ceiling, unless it is 0, bounds count whatever the advisor says.
	ceiling atomic.Int64
}

func (l *limit) batches() int64 {
	count := l.count.Load()
	return min(count, cmp.Or(l.ceiling.Load(), count))
}

// HalvePrefetch lowers the prefetch depth for good, and returns it. It fails if an earlier call has left only one batch.
func (e *Executor) HalvePrefetch() (depth int, halved bool) {
	half := max(e.prefetched.batches()/2, 1)
	return int(half), e.prefetched.ceiling.Swap(half) != 1
}

// gate holds a stage to its limit. One goroutine enters, and any may leave.
type gate struct {
	limit        *limit
	count, bytes atomic.Int64
	left         chan struct{}
}

func newGate(limit *limit) *gate { return &gate{limit: limit, left: make(chan struct{}, 1)} }

// enter waits for room. A batch that is larger than the limit gets in alone.
func (g *gate) enter(ctx context.Context, bytes int64) error {
	for ctx.Err() == nil {
		if count := g.count.Load(); count == 0 || count < g.limit.batches() && g.bytes.Load()+bytes <= g.limit.bytes.Load() {
			g.count.Add(1)
			g.bytes.Add(bytes)
			return nil
		}
		select {
		case <-g.left:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (g *gate) leave(bytes int64) {
	g.bytes.Add(-bytes)
	g.count.Add(-1)
	select {
	case g.left <- struct{}{}:
	default:
	}
}
