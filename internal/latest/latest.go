// Package latest passes on the newest of a series of values. Publishing never waits for a listener.
package latest

import (
	"context"
	"iter"
	"sync/atomic"
	"time"
)

// Cell holds the newest value. The zero Cell is empty and ready.
type Cell[T any] struct {
	newest atomic.Pointer[version[T]]
}

type version[T any] struct {
	value T
	// at is zero for the version that stands for an empty cell.
	at       time.Time
	replaced chan struct{}
}

// Publish replaces the value, which was worked out at the given time.
func (c *Cell[T]) Publish(value T, at time.Time) {
	if old := c.newest.Swap(&version[T]{value, at, make(chan struct{})}); old != nil {
		close(old.replaced)
	}
}

// Watch yields the newest value with its time, and then each newer one until ctx ends.
// A slow listener misses those in between.
func (c *Cell[T]) Watch(ctx context.Context) iter.Seq2[T, time.Time] {
	return func(yield func(T, time.Time) bool) {
		c.newest.CompareAndSwap(nil, &version[T]{replaced: make(chan struct{})})
		for ctx.Err() == nil {
			seen := c.newest.Load()
			if !seen.at.IsZero() && !yield(seen.value, seen.at) {
				return
			}
			select {
			case <-seen.replaced:
			case <-ctx.Done():
			}
		}
	}
}
