package plan

import (
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/tensor"
	"github.com/stoker-ml/stoker/ops"
)

// apply adds an ordinary step.
func (s *scope) apply(step *Step, in []*yaml.Node, inputs []*Value, out []*yaml.Node) {
	hasImage := slices.ContainsFunc(inputs, func(input *Value) bool { return input.Kind == tensor.ImageKind })
	var listed, annotations []*Value
	for i, input := range inputs {
		value := &Value{Name: out[i].Value, Step: step, Input: input, Random: input.Random || step.Draws()}
		if listed = append(listed, value); step.Spec.Geometric && hasImage && input.Annotates() {
			annotations = append(annotations, value)
		} else {
			s.infer(value, in[i])
			step.Writes = append(step.Writes, value)
		}
	}
	if _, converts := step.Operator.(contract.Converter); converts && step.In == nil && len(inputs) > 1 && !hasImage && !s.unsure {
		// A crop of a volume and its labels must not lead to normalized labels.
		s.blame(step.Step, "", fmt.Sprintf("%s would apply to both %q and %q", step.Spec.Name, inputs[0].Name, inputs[1].Name), "say which fields it is for, with in")
	}
	if step.Spec.Geometric {
		s.attachFollowers(step, annotations)
	}
	s.write(step, listed)
}

// infer works out a value's role and field from its step and its input. After a mistake it has no kind.
func (s *scope) infer(value *Value, at *yaml.Node) {
	step, input := value.Step, value.Input
	if input.Kind == "" {
		return
	}
	role, fits := roleOf(step, input)
	takes := slices.Contains(step.Spec.Takes, input.Kind)
	if takes && !fits && step.Operator != nil && input.Kind == tensor.TensorKind {
		problem := fmt.Sprintf("%s works on images, but the field %q is %s", step.Spec.Name, input.Name, input.Field)
		if input.Store != nil {
			problem = fmt.Sprintf("%s cannot take %q, an image that has been normalized", step.Spec.Name, input.Name)
		}
		s.file.Report.Add(at, problem, kindAdvice(input))
		return
	}
	if !takes || !fits && step.Operator != nil {
		s.file.Report.Add(at, fmt.Sprintf("%s takes %s, but the field %q is %s", step.Spec.Name, kinds(step.Spec.Takes), input.Name, input.kindInWords()),
			kindAdvice(input))
		return
	}
	if step.Operator == nil {
		return
	}
	field, err := step.Operator.Infer(input.Field)
	made := &Value{Field: field}
	switch role {
	case Transformed:
		made.Store = input.Store
	case Converted:
		if err == nil {
			made.Store = step.Operator.(contract.Converter).Store(input.Field)
		}
	case Cached:
		if input.Random {
			err = &params.Mistake{Message: "cache would freeze the random steps before it", Suggestion: "move it above them"}
		}
	}
	if err == nil && step.P < 1 && (role == Cached || !alike(made, input)) {
		err = &params.Mistake{Param: "p", Message: step.Spec.Name + " cannot apply to only some samples", Suggestion: "remove p"}
	}
	if err != nil {
		s.file.Blame(step.Node, err)
		return
	}
	value.Role, value.Field, value.Store = role, field, made.Store
	if step.P < 1 {
		value.Shape = either(field.Shape, input.Shape)
	}
	if role != Observed && (value.Rendered() || value.Annotates() || input.Rendered()) {
		value.frame = input.frame
	}
	if value.Annotates() && value.Of == "" {
		if value.Of = input.Of; input.Rendered() && !input.Annotates() {
			value.Of = input.Name
		}
	}
}

// roleOf says in which of its roles an operator works on an input.
func roleOf(step *Step, input *Value) (role Role, fits bool) {
	switch step.Operator.(type) {
	case contract.Decoder:
		return Decoded, true
	case contract.Converter:
		if input.Kind == tensor.ImageKind || input.Store != nil {
			return Converted, input.Store == nil
		}
	case contract.Analyzer:
		return Analyzed, !input.Rendered()
	case contract.Observer:
		return Observed, input.Rendered()
	case contract.Cacher:
		return Cached, input.Rendered()
	case ops.Transform:
		if input.Rendered() || input.Kind == tensor.MaskKind {
			return Transformed, input.Rendered() && (input.Store == nil || !step.Spec.Geometric)
		}
	}
	_, computes := step.Operator.(ops.Function)
	return Computed, computes
}

func (v *Value) kindInWords() string {
	if v.Per != "" {
		return fmt.Sprintf("%s for each of %s", v.Kind, v.Per)
	}
	return string(v.Kind)
}

func kinds(list []tensor.Kind) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(list), "[]"), " ", " or ")
}

func kindAdvice(input *Value) string {
	switch {
	case input.Kind == tensor.BytesKind:
		return "decode it first, with - op: decode_image"
	case input.Kind == tensor.AudioKind:
		return "steps for spectrograms come after - op: spectrogram"
	case input.Store != nil:
		return "move this step above normalize, which turns the image into a tensor"
	}
	return "choose another field with in"
}
