package latest

import (
	"context"
	"iter"
	"testing"
	"time"
)

func TestAStuckListenerGetsTheNewest(t *testing.T) {
	var cell Cell[int]
	ctx, cancel := context.WithCancel(t.Context())
	next, stop := iter.Pull2(cell.Watch(ctx))
	defer stop()
	go cell.Publish(1, time.Unix(1, 0))
	if value, _, _ := next(); value != 1 {
		t.Fatalf("got %d first", value)
	}
	for value := 2; value <= 1000; value++ {
		cell.Publish(value, time.Unix(int64(value), 0))
	}
	if value, at, _ := next(); value != 1000 || at.Unix() != 1000 {
		t.Fatalf("got %d from %v, want the newest", value, at)
	}
	cancel()
	if value, _, more := next(); more {
		t.Fatalf("got %d after the end", value)
	}
}
