package plan

import (
	"fmt"
	"maps"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/config"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/tensor"
	"github.com/stoker-ml/stoker/ops"
)

// branch connects steps in a copy of the scope, starting from the given values, and returns how that ends.
func (s *scope) branch(inputs []*Value, names []string, steps []config.Step) bindings {
	outer := s.bindings
	s.bindings = outer.clone()
	s.previous = names
	for i, input := range inputs {
		s.named[names[i]] = input
	}
	for _, step := range steps {
		s.connect(step)
	}
	inner := s.bindings
	s.bindings = outer
	return inner
}

func namesOf(nodes []*yaml.Node) []string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.Value
	}
	return names
}

// choose adds a one_of. Each field that a choice rewrites gets a value that picks among the choices' versions.
func (s *scope) choose(parsed config.Step, inputs []*Value, names []string) {
	if params.Lookup(parsed.Node, "out") != nil {
		s.blame(parsed, "out", "one_of has no out", "give it to the steps of each choice")
	}
	step := s.newStep(parsed)
	var ends []bindings
	for _, steps := range parsed.Branches {
		ends = append(ends, s.branch(inputs, names, steps))
	}
	if parsed.P < 1 {
		ends = append(ends, s.bindings)
	}
	merged := map[string]*Value{}
	for _, name := range slices.Sorted(maps.Keys(ends[0].named)) {
		value := &Value{Name: name, Role: Chosen, Step: step, Random: true}
		for _, end := range ends {
			value.Choices = append(value.Choices, end.named[name])
		}
		rewritten := slices.ContainsFunc(value.Choices, func(choice *Value) bool { return choice != s.named[name] })
		if rewritten && !slices.Contains(value.Choices, nil) {
			s.merge(value)
			merged[name], step.Writes = value, append(step.Writes, value)
		}
	}
	for _, value := range step.Writes {
		if leader := merged[value.Of]; value.Annotates() && value.frame == value && leader != nil {
			value.frame = leader.frame
		}
	}
	var listed []*Value
	for _, name := range ends[0].previous {
		if merged[name] != nil {
			listed = append(listed, merged[name])
		}
	}
	if s.write(step, listed); listed == nil {
		s.previous = names
	}
}

// merge gives a chosen value what its choices have in common.
func (s *scope) merge(value *Value) {
	first := value.Choices[0]
	field, frame := first.Field, first.frame
	for _, choice := range value.Choices {
		if choice.Kind == "" {
			return
		}
		if !alike(choice, first) || choice.Role == Stacked {
			s.blame(value.Step.Step, "", fmt.Sprintf("the choices leave %q as %s or as %s", value.Name, first.Field, choice.Field),
				"keep decoding, normalize and views outside one_of")
			return
		}
		if field.Shape = either(field.Shape, choice.Shape); choice.frame != frame {
			frame = value
		}
		if choice.Of != "" {
			field.Of = choice.Of
		}
	}
	value.Field, value.Store, value.frame = field, first.Store, frame
}

// repeat adds a views step.
func (s *scope) repeat(parsed config.Step, views *ops.Views, inputs []*Value, names []string, out []*yaml.Node) {
	if parsed.P < 1 {
		s.blame(parsed, "p", "views cannot apply to only some samples", "give p to the steps inside it")
	}
	if slices.ContainsFunc(inputs, func(input *Value) bool { return input.Role == Stacked }) {
		s.blame(parsed, "in", "views cannot be taken of views", "give the earlier views an out of their own, and this step in: image")
		s.loseTrack()
		return
	}
	s.eachView(parsed, views.Count, inputs, names, out, parsed.Branches[0])
}

// eachView unrolls steps once for each view, and stacks the results.
func (s *scope) eachView(parsed config.Step, count int, inputs []*Value, names []string, out []*yaml.Node, steps []config.Step) {
	step := &Step{Step: parsed}
	for _, node := range out {
		step.Writes = append(step.Writes, &Value{Name: node.Value, Role: Stacked, Step: step})
	}
	for view := range count {
		starts := make([]*Value, len(inputs))
		for i, input := range inputs {
			parts := input.Parts()
			starts[i] = parts[view%len(parts)]
		}
		end := s.branch(starts, names, steps)
		results := names
		if len(end.previous) == len(names) && (!slices.Contains(names, end.previous[0]) || parsed.Branches == nil) {
			results = end.previous
		}
		for i, stack := range step.Writes {
			stack.Views = append(stack.Views, end.named[results[i]])
		}
	}
	for _, stack := range step.Writes {
		first := stack.Views[0]
		if first.Role == Stacked || first.Kind == tensor.TextKind {
			s.blame(parsed, "steps", "a view cannot be text, or views in turn", "")
			stack.Views = []*Value{{}}
			continue
		}
		stack.Field, stack.Store, stack.Random = first.Field, first.Store, first.Random
		stack.Shape, stack.frame = append(tensor.Shape{count}, first.Shape...), first.frame
	}
	s.write(step, step.Writes)
}
