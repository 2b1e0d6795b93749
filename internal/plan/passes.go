package plan

import (
	"slices"

	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// dropUnused removes the steps and the followers that no output needs.
func (b *builder) dropUnused() {
	needed := map[*Value]bool{}
	var need func(*Value)
	need = func(value *Value) {
		if !needed[value] {
			needed[value] = true
			for _, source := range value.sources() {
				need(source)
			}
		}
	}
	for _, output := range b.Outputs {
		need(output.Value)
	}
	for _, text := range b.Texts {
		need(text)
	}
	unused := func(value *Value) bool {
		return !needed[value] && (value.Kind != tensor.BoxesKind || !needed[value.Leader])
	}
	b.Steps = slices.DeleteFunc(b.Steps, func(step *Step) bool {
		step.Writes = slices.DeleteFunc(step.Writes, unused)
		for _, value := range step.Writes {
			value.Followers = slices.DeleteFunc(value.Followers, unused)
		}
		return len(step.Writes) == 0
	})
}

// chooseStores fuses each image's conversion and padding into the writing of the batch.
func (b *builder) chooseStores() {
	for i := range b.Outputs {
		output := &b.Outputs[i]
		if output.Measured != nil || !output.Parts[0].Rendered() {
			continue
		}
		store := *output.Parts[0].ImageStore()
		store.Views, store.Ragged = len(output.Parts), output.Padding != nil
		for place, part := range output.Padding {
			store.Padding |= uint32(part) << (8 * place)
		}
		output.Store = &store
	}
}

var levels = &primitive.Store{DType: tensor.Uint8, Layout: primitive.HWC}

// ImageStore is how a rendered value is written to memory.
func (v *Value) ImageStore() *primitive.Store {
	if v.Store != nil {
		return v.Store
	}
	return levels
}
