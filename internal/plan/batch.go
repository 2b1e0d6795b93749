package plan

import (
	"fmt"
	"slices"

	"github.com/stoker-ml/stoker/internal/config"
	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// BatchStep mixes the rows of two outputs in place, or is a one_of that picks among such steps.
type BatchStep struct {
	*Step
	// Image and Labels are indexes into Outputs. Labels is -1 if they are not an output.
	Image, Labels int
	Choices       [][]*BatchStep

	image, labels *Value
}

// isBatchStep judges by the operator's type, so that it also knows a step whose parameters are wrong.
func isBatchStep(step config.Step) bool {
	if step.Spec == nil {
		return false
	}
	switch step.Spec.New().(type) {
	case contract.Mixer, contract.Padder:
		return true
	case contract.Chooser:
		return slices.ContainsFunc(slices.Concat(step.Branches...), isBatchStep)
	}
	return false
}

func (s *scope) addBatchStep(parsed config.Step) {
	if _, pads := parsed.Operator.(contract.Padder); pads {
		if parsed.P < 1 || parsed.Out != nil {
			s.blame(parsed, "", "pad_batch takes neither p nor out", "remove it")
		}
		s.padders = append(s.padders, s.newStep(parsed))
	} else if step := s.mixing(parsed); step != nil {
		s.BatchSteps = append(s.BatchSteps, step)
	}
	if s.firstBatchStep == nil {
		s.firstBatchStep = &Step{Step: parsed}
	}
}

func (s *scope) mixing(parsed config.Step) *BatchStep {
	if parsed.Operator == nil {
		return nil
	}
	step := &BatchStep{Step: s.newStep(parsed)}
	for _, branch := range parsed.Branches {
		var choice []*BatchStep
		for _, inner := range branch {
			if inner.In == nil {
				inner.In = parsed.In
			}
			if mixing := s.mixing(inner); mixing != nil {
				choice = append(choice, mixing)
			}
		}
		step.Choices = append(step.Choices, choice)
	}
	mixer, mixes := parsed.Operator.(contract.Mixer)
	if _, chooses := parsed.Operator.(contract.Chooser); chooses {
		return step
	} else if !mixes {
		s.blame(parsed, "", parsed.Spec.Name+" cannot be a choice beside steps that mix a batch", "move it out of this one_of")
		return nil
	}
	in, _ := s.wiring(parsed)
	if len(in) != 1 || parsed.Out != nil {
		s.blame(parsed, "in", parsed.Spec.Name+" mixes one image in place", "give one in, no out, and name the labels with labels")
		return nil
	}
	labels := *in[0]
	labels.Value = mixer.Labels()
	step.image, step.labels = s.find(in[0]), s.find(&labels)
	switch {
	case step.image.Kind != "" && (step.image.Store == nil || step.image.Role == Stacked):
		s.blame(parsed, "in", fmt.Sprintf("%s mixes single normalized images, but %q is %s", parsed.Spec.Name, in[0].Value, step.image.Field), "move it below normalize")
	case step.labels.Kind != "" && (step.labels.DType != tensor.Float32 || step.labels.Rendered() || step.labels.Shape.Elements() == tensor.Varies):
		s.blame(parsed, "labels", fmt.Sprintf("%s needs soft labels, but %q is %s", parsed.Spec.Name, labels.Value, step.labels.Field),
			"add - op: one_hot, with the number of classes, above it")
	}
	return step
}

// bindOutputs points mixing steps at the outputs that they change.
func (s *scope) bindOutputs(steps []*BatchStep) {
	indexOf := func(value *Value) int {
		return slices.IndexFunc(s.Outputs, func(o Output) bool { return o.Value == value })
	}
	for _, step := range steps {
		s.bindOutputs(slices.Concat(step.Choices...))
		if step.Image, step.Labels = indexOf(step.image), indexOf(step.labels); step.image != nil && step.image.Kind != "" && step.Image < 0 {
			s.blame(step.Step.Step, "in", fmt.Sprintf("%s mixes %q, which is not an output", step.Spec.Name, step.image.Name), "add it to outputs")
		}
		if at := slices.IndexFunc(s.Outputs, func(o Output) bool { return o.Owner != nil && o.Owner == step.image }); at >= 0 {
			s.blame(step.Step.Step, "", fmt.Sprintf("%q cannot follow %s, and would no longer fit %q", s.Outputs[at].Name, step.Spec.Name, step.image.Name),
				"remove this step, or that output")
		}
	}
}
