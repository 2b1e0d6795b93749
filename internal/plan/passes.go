package plan

import (
	"slices"

	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
	"github.com/stoker-ml/stoker/ops"
)

// numberRandomSteps runs before dropUnused, so that asking for another output changes no draw.
func (b *builder) numberRandomSteps() {
	ordinal := 0
	for _, step := range b.Steps {
		if step.Ordinal = ordinal; step.Draws() {
			ordinal++
		}
	}
}

// dropUnused removes the steps that no output needs.
func (b *builder) dropUnused() {
	needed := map[*Value]bool{}
	for _, output := range b.Outputs {
		for value := output.Value; value != nil; value = value.Input {
			needed[value] = true
		}
	}
	b.Steps = slices.DeleteFunc(b.Steps, func(step *Step) bool {
		step.Writes = slices.DeleteFunc(step.Writes, func(value *Value) bool { return !needed[value] })
		return len(step.Writes) == 0
	})
}

// chooseStores fuses each output's conversion into the writing of the batch.
func (b *builder) chooseStores() {
	for i, output := range b.Outputs {
		if output.Step == nil {
			continue
		}
		b.Outputs[i].Store = &primitive.Store{DType: tensor.Uint8, Layout: primitive.HWC}
		if converter, converts := output.Step.Operator.(ops.Converter); converts {
			b.Outputs[i].Store = converter.Store(output.Input.Field)
		}
	}
}
