package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/config"
	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// repeat adds a views step.
func (s *scope) repeat(parsed config.Step, views contract.Repeater, inputs []*Value, names []string, out []*yaml.Node) {
	if parsed.P < 1 {
		s.blame(parsed, "p", "views cannot apply to only some samples", "give p to the steps inside it")
	}
	if slices.ContainsFunc(inputs, (*Value).stacked) {
		s.blame(parsed, "in", "views cannot be taken of views", "give the earlier views an out of their own, and this step in: image")
		s.loseTrack()
		return
	}
	_, count := views.Repeats()
	s.eachView(parsed, count, inputs, names, namesOf(out), parsed.Branches[0])
}

// applyToViews adds a step that reads views.
func (s *scope) applyToViews(parsed config.Step, inputs []*Value) {
	first := inputs[slices.IndexFunc(inputs, (*Value).stacked)]
	for _, other := range inputs {
		if other.stacked() && len(other.Views) != len(first.Views) {
			s.blame(parsed, "in", fmt.Sprintf("%q has %d views and %q has %d", first.Name, len(first.Views), other.Name, len(other.Views)), "give each a step of its own")
			break
		}
	}
	s.eachView(parsed, len(first.Views), inputs, namesOf(parsed.In), namesOf(parsed.Out), []config.Step{parsed})
}

// eachView unrolls steps once for each view, and stacks the results, and the annotations that moved with them.
func (s *scope) eachView(parsed config.Step, count int, inputs []*Value, names, out []string, steps []config.Step) {
	step, outer := &Step{Step: parsed}, s.bindings
	annotations := s.unlistedAnnotations(count, inputs, names, out)
	for _, name := range slices.Concat(out, annotations) {
		step.Writes = append(step.Writes, &Value{Name: name, Role: Stacked, Step: step})
	}
	for view := range count {
		partOf := func(value *Value) *Value { return value.Parts()[view%len(value.Parts())] }
		starts := make([]*Value, len(inputs))
		for i, input := range inputs {
			starts[i] = partOf(input)
		}
		s.bindings = outer.clone()
		for _, name := range annotations {
			s.named[name] = partOf(s.named[name])
		}
		defined := len(s.Values)
		end := s.branch(starts, names, steps)
		results := names
		if len(end.previous) == len(names) && (!slices.Contains(names, end.previous[0]) || parsed.Branches == nil) {
			results = end.previous
		}
		for i, name := range slices.Concat(results, annotations) {
			step.Writes[i].Views = append(step.Writes[i].Views, end.named[name])
		}
		rename(s.Values[defined:], results, out)
	}
	s.bindings = outer
	step.Writes = slices.DeleteFunc(step.Writes, func(stack *Value) bool {
		return slices.Contains(annotations, stack.Name) && stack.Views[0] == s.named[stack.Name].Parts()[0]
	})
	for _, stack := range step.Writes {
		first := stack.Views[0]
		if first.stacked() || first.Kind == tensor.TextKind {
			s.blame(parsed, "steps", "a view cannot be text, or views in turn", "")
			stack.Views = []*Value{{}}
			continue
		}
		stack.Field, stack.Store, stack.Random = first.Field, first.Store, first.Random
		stack.Shape, stack.frame = append(tensor.Shape{count}, first.Shape...), first.frame
	}
	s.write(step, step.Writes[:len(out)])
}

// unlistedAnnotations names those that belong to an input whose views take its name.
func (s *scope) unlistedAnnotations(count int, inputs []*Value, names, out []string) (annotations []string) {
	for _, name := range slices.Sorted(maps.Keys(s.named)) {
		value := s.named[name]
		if !value.Annotates() || slices.Contains(names, name) || slices.Contains(out, name) || value.stacked() && len(value.Views) != count {
			continue
		}
		for i, input := range inputs {
			if names[i] == out[i] && s.liesOn(value.Parts()[0], input.Parts()[0], false) {
				annotations = append(annotations, name)
				break
			}
		}
	}
	return annotations
}

// rename gives the values inside a view the names of their stacks, by which messages and later steps know them.
func rename(values []*Value, from, to []string) {
	names := map[string]string{}
	for i, name := range from {
		names[name] = to[i]
	}
	for _, value := range values {
		for _, name := range []*string{&value.Name, &value.Of, &value.Per} {
			*name = cmp.Or(names[*name], *name)
		}
	}
}
