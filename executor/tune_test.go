package executor

import (
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyFreshChangesAreApplied(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var applied []int
		var updates atomic.Int64
		p := &part[int]{apply: func(value int) error {
			applied = append(applied, value)
			return nil
		}}
		p.set(1)
		go p.listen(t.Context(), &updates)
		for _, advice := range []struct {
			value int
			age   time.Duration
		}{{1, 0}, {2, stale}, {3, stale / 2}, {3, 0}, {2, 0}} {
			p.advise(advice.value, time.Now().Add(-advice.age))
			synctest.Wait()
		}
		if !slices.Equal(applied, []int{1, 3, 2}) || updates.Load() != 2 {
			t.Errorf("applied %v in %d updates", applied, updates.Load())
		}
	})
}
