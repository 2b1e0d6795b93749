package executor

import (
	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/plan"
)

// checkAligned refuses an array that its step would move otherwise than the other fields that it lists.
func (w *workspace) checkAligned(value *plan.Value) error {
	aligner, aligns := value.Step.Operator.(contract.Aligner)
	if !aligns {
		return nil
	}
	for _, other := range value.Step.Writes {
		if other == value || other.Role == plan.Followed {
			continue
		}
		if err := w.describe(other.Input); err != nil {
			return err
		}
		own, theirs := w.flatten(value.Input).Shape, w.shapeOf(other.Input)
		if other.Input.Rendered() {
			theirs = theirs[:2]
		}
		if !aligner.Aligns(own, theirs) {
			return w.blame(value.Step.Spec.Name, fault.Unsupported.Errorf("%s is %v and %s is %v, so they would not stay in line; they need the same lengths along the step's axes, counted from the end",
				value.Input.Name, own, other.Input.Name, theirs))
		}
	}
	return nil
}
