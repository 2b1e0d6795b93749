package executor

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/stoker-ml/stoker/internal/plan"
)

// memory holds a run to its budget.
type memory struct {
	budget plan.Budget
	kept   atomic.Int64
	large  *semaphore.Weighted
}

func newMemory(budget plan.Budget) *memory {
	return &memory{budget: budget, large: semaphore.NewWeighted(budget.LargeSamples)}
}

// keep grants memory to a cache, or takes it back if bytes is negative.
func (m *memory) keep(bytes int64) bool {
	if m.kept.Add(bytes) > m.budget.Caches && bytes > 0 {
		m.kept.Add(-bytes)
		return false
	}
	return true
}

// admit waits until a sample may use the bytes that it needs, and returns what to give to dismiss.
// An ordinary sample fits its worker's own share and takes no lock. One that needs more than all large
// samples may have together waits until it is the only one.
func (m *memory) admit(ctx context.Context, need int64) (held int64, err error) {
	if need <= m.budget.PerWorker {
		return 0, nil
	}
	held = min(need, m.budget.LargeSamples)
	if err := m.large.Acquire(ctx, held); err != nil {
		return 0, err
	}
	return held, nil
}

func (m *memory) dismiss(held int64) { m.large.Release(held) }
