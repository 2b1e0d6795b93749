package files

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/stoker-ml/stoker/internal/fault"
)

// sweepers is how many visits are under way at once, which hides a network file system's delay.
const sweepers = 16

// Sweep visits the numbers below count, until a visit fails or ctx ends. Each goroutine has a Scratch of its own.
// They advance together, since a compressed shard can only be read from its start.
func Sweep[Scratch any](ctx context.Context, count int, visit func(ctx context.Context, i int, scratch *Scratch) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range sweepers {
		group.Go(func() error {
			var scratch Scratch
			for i := int(taken.Add(1) - 1); i < count; i = int(taken.Add(1) - 1) {
				if err := fault.Interruption(ctx); err != nil {
					return err
				}
				if err := visit(ctx, i, &scratch); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
