package plan

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/config"
	"github.com/stoker-ml/stoker/internal/diag"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/tensor"
	"github.com/stoker-ml/stoker/ops"
)

// carried are in every batch, whatever the outputs.
var carried = []string{"key", "index", "valid"}

var fieldName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// scope follows which value each name stands for. A value of no kind lies behind a mistake that
// has been reported, and is accepted anywhere so that one mistake gives one message.
type scope struct {
	*builder
	named    map[string]*Value
	previous []string
	// unsure is true once a source or step could not be read at all, so that any name might exist.
	unsure bool
}

// resolveFields connects the steps by their fields' names, and infers each field's kind and shape.
func (b *builder) resolveFields() {
	s := &scope{builder: b, named: map[string]*Value{}, previous: []string{"data"}, unsure: b.Source == nil}
	if b.Source != nil {
		for _, field := range b.Source.Fields() {
			s.define(&Value{Name: field.Name, Field: field.Field})
		}
	}
	for _, step := range b.file.Steps {
		s.connect(step)
	}
	for _, node := range b.file.Outputs {
		s.output(node)
	}
}

func (s *scope) define(value *Value) {
	value.ID = len(s.Values)
	s.Values, s.named[value.Name] = append(s.Values, value), value
}

func (s *scope) find(node *yaml.Node) *Value {
	if value := s.named[node.Value]; value != nil {
		return value
	}
	if !s.unsure && node.Tag != params.Unresolved {
		suggestion := diag.Suggest(node.Value, slices.Sorted(maps.Keys(s.named)))
		if node.Value == "image" && len(s.file.Steps) == 0 {
			suggestion = "add a graph that begins with - op: decode_image"
		} else if strings.Contains(node.Value, ",") {
			suggestion = fmt.Sprintf("a list goes in square brackets: [%s]", node.Value)
		}
		s.file.Report.Add(node, fmt.Sprintf("there is no field %q at this point", node.Value), suggestion)
	}
	return &Value{Name: node.Value}
}

func (s *scope) connect(parsed config.Step) {
	if parsed.Spec == nil {
		s.loseTrack()
		return
	}
	step := &Step{Step: parsed}
	in, out := s.wiring(step)
	if len(in) != len(out) || len(in) == 0 {
		s.file.Blame(step.Node, &params.Mistake{Param: "out", Suggestion: "name one field in out for each in in",
			Message: fmt.Sprintf("%s reads %d fields and writes %d", step.Spec.Name, len(in), len(out))})
		s.loseTrack()
		return
	}
	s.previous = nil
	for i, node := range in {
		input := s.find(node)
		value := &Value{Name: out[i].Value, Step: step, Input: input, Random: input.Random || step.Draws()}
		value.Field = s.infer(step, input, node)
		// A name that is only inherited from in has been judged there.
		misnamed := out[i] != node && out[i].Tag != params.Unresolved && (slices.Contains(carried, value.Name) || !fieldName.MatchString(value.Name))
		if misnamed || slices.Contains(s.previous, value.Name) {
			s.file.Report.Add(out[i], fmt.Sprintf("a field cannot be named %q here", value.Name),
				"use letters, digits and underscores, name each field once, and avoid "+strings.Join(carried, ", "))
		}
		step.Writes, s.previous = append(step.Writes, value), append(s.previous, value.Name)
	}
	for _, value := range step.Writes {
		s.define(value)
	}
	s.Steps = append(s.Steps, step)
}

// loseTrack passes over a step whose effect is unknown.
func (s *scope) loseTrack() {
	s.unsure = true
	for _, name := range s.previous {
		s.named[name] = &Value{Name: name}
	}
}

// wiring returns the step's in and out, with defaults placed at its op.
func (s *scope) wiring(step *Step) (in, out []*yaml.Node) {
	implied := func(names ...string) (nodes []*yaml.Node) {
		op := params.Lookup(step.Node, "op")
		for _, name := range names {
			nodes = append(nodes, &yaml.Node{Value: name, Line: op.Line, Column: op.Column})
		}
		return nodes
	}
	in, out = step.In, step.Out
	if in == nil {
		if in = implied(s.previous...); step.Spec.In != "" {
			in = implied(step.Spec.In)
		}
	}
	if out == nil {
		if out = in; step.Spec.Out != "" {
			out = implied(step.Spec.Out)
		}
	}
	return in, out
}

func (s *scope) infer(step *Step, input *Value, at *yaml.Node) tensor.Field {
	if input.Kind == "" {
		return tensor.Field{}
	}
	if !slices.Contains(step.Spec.Takes, input.Kind) {
		s.file.Report.Add(at, fmt.Sprintf("%s takes %s, but the field %q is %s", step.Spec.Name, kinds(step.Spec.Takes), input.Name, input.Kind),
			kindAdvice(input))
		return tensor.Field{}
	}
	if step.Operator == nil {
		return tensor.Field{}
	}
	field, err := step.Operator.Infer(input.Field)
	if _, caches := step.Operator.(*ops.Cache); caches && input.Random {
		err = &params.Mistake{Message: "cache would freeze the random steps before it", Suggestion: "move it above them"}
	}
	if _, transforms := step.Operator.(ops.Transform); !transforms && step.P < 1 {
		err = &params.Mistake{Param: "p", Message: step.Spec.Name + " cannot apply to only some samples", Suggestion: "remove p"}
	}
	if err != nil {
		s.file.Blame(step.Node, err)
		return tensor.Field{}
	}
	if step.P < 1 {
		field.Shape = slices.Clone(field.Shape)
		for i := range field.Shape {
			if field.Shape[i] != input.Shape[i] {
				field.Shape[i] = tensor.Varies
			}
		}
	}
	return field
}

func kinds(list []tensor.Kind) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(list), "[]"), " ", " or ")
}

func kindAdvice(input *Value) string {
	switch {
	case input.Kind == tensor.BytesKind:
		return "decode it first, with - op: decode_image"
	case input.Kind == tensor.TensorKind && input.Step != nil:
		return fmt.Sprintf("move this step above %s, which turns the image into a tensor", input.Step.Spec.Name)
	}
	return "choose another field with in"
}

func (s *scope) output(node *yaml.Node) {
	if slices.Contains(carried, node.Value) {
		return
	}
	switch value := s.find(node); {
	case value.Kind == tensor.BytesKind:
		s.file.Report.Add(node, fmt.Sprintf("the field %q holds a file's bytes, which cannot be batched", value.Name),
			kindAdvice(value)+", and output image")
	case slices.ContainsFunc(s.Outputs, func(o Output) bool { return o.Name == value.Name }):
		s.file.Report.Add(node, fmt.Sprintf("%q is listed twice", value.Name), "remove one")
	default:
		s.Outputs = append(s.Outputs, Output{Value: value})
	}
}
