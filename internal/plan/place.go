package plan

import (
	"fmt"
	"slices"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/primitive"
)

// MaxShrink is the most pixels that a window may have for each of its output's, and still cross the bus as it is.
const MaxShrink = 8

// Place is where the step's device key pins its passes.
func (s *Step) Place() primitive.Place {
	switch s.Device {
	case "cpu":
		return primitive.OnCPU
	case "cuda":
		return primitive.OnDevice
	}
	return primitive.Anywhere
}

// PinsToCPU reports whether any step that a GPU could run is kept from it.
func (p *Plan) PinsToCPU() bool {
	return slices.ContainsFunc(p.Values, func(v *Value) bool { return v.Role == Transformed && v.Step.Place() == primitive.OnCPU })
}

// checkPlaces refuses pins that no run could honour. It ignores the pipeline's own device, so that a CPU-only runner finds them.
func (b *builder) checkPlaces() {
	blamed := map[any]bool{}
	blame := func(step *Step, problem string) {
		if !blamed[step.Node] {
			blamed[step.Node] = true
			b.file.Blame(step.Node, &params.Mistake{Param: "device", Message: step.Spec.Name + " " + problem, Suggestion: "remove its device"})
		}
	}
	const writesBatch = "is part of writing the batch, and so runs on the batch's device"
	// pinned maps a value to the step that has put its pixels on the device.
	pinned := map[*Value]*Step{}
	for _, value := range b.Values {
		step := value.Step
		for _, source := range append(slices.Concat(value.Choices, value.Views), value.Input) {
			if pinned[source] != nil && value.Role != Observed && value.Role != Followed {
				pinned[value] = pinned[source]
			}
		}
		if step == nil || !slices.Contains([]Role{Decoded, Transformed, Converted, Cached, Analyzed, Computed}, value.Role) {
			continue
		}
		movable := value.Role == Transformed || value.Role == Converted || value.Role == Analyzed
		switch place := step.Place(); {
		case place == primitive.OnDevice && !movable:
			blame(step, "runs only on the CPU")
		case place == primitive.OnCPU && movable && value.Store != nil:
			blame(step, writesBatch)
		case pinned[value] != nil && (place == primitive.OnCPU || !movable):
			blame(pinned[value], fmt.Sprintf("cannot run on the GPU, since %s comes after it on the CPU", step.Spec.Name))
		case place == primitive.OnDevice:
			pinned[value] = step
		}
	}
	var checkMixes func([]*BatchStep)
	checkMixes = func(steps []*BatchStep) {
		for _, step := range steps {
			if _, mixes := step.Operator.(contract.Mixer); mixes && step.Place() == primitive.OnCPU {
				blame(step.Step, writesBatch)
			}
			checkMixes(slices.Concat(step.Choices...))
		}
	}
	checkMixes(b.BatchSteps)
}

// explainPlacement states the rule that the back end applies to each image.
func explainPlacement(device string) string {
	if device == "cpu" {
		return ""
	}
	return fmt.Sprintf("A window with over %d times its output's pixels is reduced on the CPU before it crosses the bus to %s,\n"+
		"unless its step says device: cuda. The bytes are the same.\n", MaxShrink, device)
}
