package plan

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/config"
	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/diag"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/tensor"
	"github.com/stoker-ml/stoker/ops"
)

// carried are in every batch, whatever the outputs.
var carried = []string{"key", "index", "valid"}

var fieldName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// maxValues bounds what views and one_of may unroll to.
const maxValues = 20_000

// scope follows which value each name stands for. A value of no kind lies behind a mistake that
// has been reported, and is accepted anywhere so that one mistake gives one message.
type scope struct {
	*builder
	bindings
	// unsure is true once a source or step could not be read at all, so that any name might exist.
	unsure bool
	// padders are the pad_batch steps, and firstBatchStep is the step after which only batch steps may come.
	padders        []*Step
	firstBatchStep *Step
}

// bindings is the part of a scope that each branch has to itself.
type bindings struct {
	named map[string]*Value
	// previous is what the last step wrote, and previousImages what the last step that wrote images did.
	previous, previousImages []string
}

func (b bindings) clone() bindings {
	b.named = maps.Clone(b.named)
	return b
}

// resolveFields connects the steps by their fields' names, and infers each field's kind and shape.
func (b *builder) resolveFields() {
	s := &scope{builder: b, bindings: bindings{named: map[string]*Value{}, previous: []string{"data"}}, unsure: b.Source == nil}
	if b.Source != nil {
		for i, field := range b.Source.Fields() {
			if s.define(&Value{Name: field.Name, Field: field.Field}); i == 0 && field.Name != "data" {
				s.previous = []string{field.Name}
			}
		}
	}
	for _, step := range b.file.Steps {
		if isBatchStep(step) {
			s.addBatchStep(step)
		} else {
			s.connect(step)
		}
	}
	s.resolveOutputs()
}

func (s *scope) define(value *Value) {
	value.ID = len(s.Values)
	if value.Kind == tensor.ImageKind && value.frame == nil {
		value.frame = value
	}
	s.Values, s.named[value.Name] = append(s.Values, value), value
}

// write defines a step's values, of which the listed ones are what the next step reads by default.
func (s *scope) write(step *Step, listed []*Value) {
	for _, value := range step.Writes {
		s.define(value)
	}
	s.Steps, s.previous = append(s.Steps, step), nil
	for _, value := range listed {
		s.previous = append(s.previous, value.Name)
	}
	if slices.ContainsFunc(listed, func(v *Value) bool { return v.Rendered() && !v.Annotates() }) {
		s.previousImages = s.previous
	}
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

func (s *scope) blame(step config.Step, param, message, suggestion string) {
	s.file.Blame(step.Node, &params.Mistake{Param: param, Message: message, Suggestion: suggestion})
}

// connect adds a step that runs on each sample.
func (s *scope) connect(parsed config.Step) {
	switch {
	case parsed.Spec == nil, parsed.Operator == nil && parsed.Spec.Takes == nil:
		s.loseTrack()
		return
	case isBatchStep(parsed):
		s.blame(parsed, "", parsed.Spec.Name+" works on whole batches, and cannot stand among steps for single samples", "move it to the end of the graph")
		return
	case s.firstBatchStep != nil:
		s.blame(parsed, "", parsed.Spec.Name+" works on single samples, and cannot follow a batch step", "move it above "+s.firstBatchStep.Spec.Name)
	case len(s.Values) > maxValues:
		s.file.Report.Add(nil, fmt.Sprintf("the graph unrolls to more than %d steps", maxValues), "use fewer views, or nest less deeply")
		s.loseTrack()
		return
	}
	in, out := s.wiring(parsed)
	if len(in) != len(out) || len(in) == 0 {
		s.blame(parsed, "out", fmt.Sprintf("%s reads %d fields and writes %d", parsed.Spec.Name, len(in), len(out)), "name one field in out for each in in")
		s.loseTrack()
		return
	}
	s.checkNames(in, out)
	s.checkDecoder(parsed, out[0].Value)
	inputs := make([]*Value, len(in))
	for i, node := range in {
		inputs[i] = s.find(node)
	}
	views, repeats := parsed.Operator.(contract.Repeater)
	switch _, chooses := parsed.Operator.(contract.Chooser); {
	case repeats:
		s.repeat(parsed, views, inputs, namesOf(in), out)
	case slices.ContainsFunc(inputs, (*Value).stacked):
		parsed.In, parsed.Out = in, out
		s.applyToViews(parsed, inputs)
	case chooses:
		s.choose(parsed, inputs, namesOf(in))
	default:
		s.apply(s.newStep(parsed), in, inputs, out)
	}
}

func (s *scope) checkNames(in, out []*yaml.Node) {
	for i, node := range out {
		// A name that is only inherited from in has been judged there.
		misnamed := node != in[i] && node.Tag != params.Unresolved && (slices.Contains(carried, node.Value) || !fieldName.MatchString(node.Value))
		if misnamed || slices.ContainsFunc(out[:i], func(earlier *yaml.Node) bool { return earlier.Value == node.Value }) {
			s.file.Report.Add(node, fmt.Sprintf("a field cannot be named %q here", node.Value),
				"use letters, digits and underscores, name each field once, and avoid "+strings.Join(carried, ", "))
		}
	}
}

// checkDecoder reports a decoder that reads data by default, although the field that it writes holds a file of its own.
func (s *scope) checkDecoder(parsed config.Step, out string) {
	data, own := s.named["data"], s.named[out]
	if parsed.In == nil && parsed.Spec.In == "data" && data != nil && own != nil && own != data && own.Kind == tensor.BytesKind {
		s.blame(parsed, "", fmt.Sprintf("%s would decode data, and not the file in %q", parsed.Spec.Name, out), "add in: "+out)
	}
}

// loseTrack passes over a step whose effect is unknown.
func (s *scope) loseTrack() {
	s.unsure = true
	for _, name := range s.previous {
		s.named[name] = &Value{Name: name}
	}
}

// wiring returns the step's in and out, with defaults placed at its op.
func (s *scope) wiring(step config.Step) (in, out []*yaml.Node) {
	implied := func(names ...string) (nodes []*yaml.Node) {
		op := params.Lookup(step.Node, "op")
		for _, name := range names {
			nodes = append(nodes, &yaml.Node{Value: name, Line: op.Line, Column: op.Column})
		}
		return nodes
	}
	in, out = step.In, step.Out
	if in == nil {
		if in = implied(s.defaultInputs(step.Spec)...); step.Spec.In != "" {
			in = implied(step.Spec.In)
		}
		// A source may name a file after what it holds, as in fields: {audio: flac}.
		if own := s.named[step.Spec.Out]; s.named[step.Spec.In] == nil && own != nil && own.Kind == tensor.BytesKind {
			in = implied(step.Spec.Out)
		}
	}
	if out == nil {
		if out = in; step.Spec.Out != "" {
			out = implied(step.Spec.Out)
		}
	}
	return in, out
}

// defaultInputs is what the previous step wrote. If that was a label or a mask, a step for images goes back to the last image.
func (s *scope) defaultInputs(spec *ops.Spec) []string {
	if spec.Takes != nil && !slices.Contains(spec.Takes, tensor.ImageKind) {
		return s.previous
	}
	for _, names := range [][]string{s.previous, s.previousImages} {
		images := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			value := s.named[name]
			return value != nil && value.Kind != "" && (value.Annotates() || !value.Rendered())
		})
		if len(images) > 0 && spec.Geometric { // an array that was listed with them must not be left behind
			return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return s.named[name] != nil && s.named[name].Annotates() })
		}
		if len(images) > 0 {
			return images
		}
	}
	return s.previous
}
