package executor

import (
	"context"
	"sync/atomic"
)

// limit is how many batches a stage may hold, and how many bytes. The advisor moves both.
type limit struct {
	count, bytes atomic.Int64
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
		if count := g.count.Load(); count == 0 || count < g.limit.count.Load() && g.bytes.Load()+bytes <= g.limit.bytes.Load() {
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
