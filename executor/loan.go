package executor

import (
	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/mapped"
	"github.com/stoker-ml/stoker/internal/meter"
	"github.com/stoker-ml/stoker/internal/plan"
)

// onLoan does a sample's work, during which its large arrays may be mapped files, and then finishes it.
func (w *workspace) onLoan(sample sample, work func() error) (err error) {
	defer w.finish()
	if w.lender, _ = sample.dataset.(contract.Lender); w.lender == nil {
		return work()
	}
	if !mapped.Survives(func() { err = work() }) {
		return w.blame(w.Plan.SourceName, fault.Unreadable.Errorf("a file was cut short while it was being read, or its disk has failed"))
	}
	return err
}

func (w *workspace) borrow(value *plan.Value) bool {
	if w.lender == nil {
		return false
	}
	c := &w.cells[value.ID]
	c.spare = c.array
	c.loan = w.lender.Lend(w.sample.index, value.ID, &c.array)
	w.clock.lap(meter.Storage)
	return c.loan != nil
}

func (w *workspace) returnLoans() {
	for i := 0; w.lender != nil && i < len(w.cells); i++ {
		if c := &w.cells[i]; c.loan != nil {
			_ = c.loan.Close() // it was only read
			c.loan, c.array = nil, c.spare
		}
	}
	w.lender = nil
}
