package executor

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/stoker-ml/stoker/internal/plan"
)

// memory holds a run to its budget.
type memory struct {
	// The advisor moves these three.
	caches, scratch, workers atomic.Int64

	// largestBatch is that of the latest stream.
	largestBatch   atomic.Int64
	kept, admitted atomic.Int64
	large          *semaphore.Weighted
	largeBytes     int64
	// firstWorkers keeps a share from growing while there are fewer workers, since more may come back.
	firstWorkers int64
	forecast     forecast
}

func newMemory(budget plan.Budget) *memory {
	return &memory{firstWorkers: int64(budget.Workers), largeBytes: budget.LargeSamples, large: semaphore.NewWeighted(budget.LargeSamples)}
}

// keep grants memory to a cache, or takes it back if bytes is negative.
func (m *memory) keep(bytes int64) bool {
	if m.kept.Add(bytes) > m.caches.Load() && bytes > 0 {
		m.kept.Add(-bytes)
		return false
	}
	return true
}

// admit waits until a sample may use the bytes that it needs, and returns what to give to dismiss.
// An ordinary sample fits its worker's own share and takes no lock. One that needs more than all large
// samples may have together waits until it is the only one.
func (m *memory) admit(ctx context.Context, need int64) (held int64, err error) {
	if m.fitsShare(need) {
		return 0, nil
	}
	held = min(need, m.largeBytes)
	if err := m.large.Acquire(ctx, held); err != nil {
		return 0, err
	}
	m.admitted.Add(held)
	return held, nil
}

func (m *memory) fitsShare(need int64) bool {
	return need*max(m.workers.Load(), m.firstWorkers) <= m.scratch.Load()
}

func (m *memory) dismiss(held int64) {
	m.admitted.Add(-held)
	m.large.Release(held)
}
