package plan

import (
	"slices"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// ForInputs returns the part of the plan that needs only the source's first field of bytes.
// It detaches annotations from the plan's images, so the plan must be the caller's alone.
func (p *Plan) ForInputs(seeded bool) (*Plan, error) {
	input := slices.IndexFunc(p.Values, func(v *Value) bool { return v.Role == Read && v.Kind == tensor.BytesKind })
	needsMore := map[*Value]bool{}
	for _, value := range p.Values {
		value.Followers = slices.DeleteFunc(value.Followers, func(follower *Value) bool {
			steersDraws := follower.Kind == tensor.BoxesKind && value.Step.Draws()
			return needsMore[follower.Input] && !steersDraws
		})
		needsMore[value] = value.Role == Read && value.ID != input || slices.ContainsFunc(value.sources(), func(v *Value) bool { return needsMore[v] })
	}
	part := *p
	part.Settings.SeekIndex, part.Settings.OnError = false, "fail"
	part.Outputs = slices.DeleteFunc(slices.Clone(p.Outputs), func(o Output) bool { return needsMore[o.Parts[0]] })
	part.Texts = slices.DeleteFunc(slices.Clone(p.Texts), func(v *Value) bool { return needsMore[v] })
	switch random := slices.IndexFunc(part.Outputs, func(o Output) bool { return o.Random }); {
	case len(part.Outputs) == 0:
		return nil, fault.Errorf(fault.InvalidPipeline, "no output of the pipeline is made from a file's bytes alone")
	case len(p.BatchSteps) > 0 || p.Caches():
		return nil, fault.Errorf(fault.InvalidPipeline, "a processor neither mixes nor caches its inputs; use a pipeline without those steps")
	case random >= 0 && !seeded:
		return nil, fault.Errorf(fault.InvalidPipeline,
			`the output %q comes from random steps; use an evaluation pipeline, or give engine.Setting("seed", n)`, part.Outputs[random].Name)
	}
	return &part, nil
}

// Caches reports whether the plan has a cache step.
func (p *Plan) Caches() bool {
	return slices.ContainsFunc(p.Steps, func(step *Step) bool { return step.Writes[0].Role == Cached })
}
