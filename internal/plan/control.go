package plan

import (
	"fmt"
	"maps"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/config"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// branch connects steps in a copy of the scope, starting from the given values, and returns how that ends.
func (s *scope) branch(inputs []*Value, names []string, steps []config.Step) bindings {
	outer := s.bindings
	s.bindings = outer.clone()
	s.previous, s.previousImages = names, names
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
		if value.Annotates() && value.frame == value {
			value.frame = s.chosenFrame(value, merged[value.Of])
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

// chosenFrame is the frame of an annotation that some choice moves. It is its image's only if every choice keeps the two together.
func (s *scope) chosenFrame(annotation, image *Value) *Value {
	together, alone := image != nil, false
	for i, choice := range annotation.Choices {
		together = together && s.liesOn(choice, image.Choices[i], true)
		alone = alone || choice.frame != nil && choice.frame.Kind == tensor.MaskKind
	}
	switch {
	case together:
		return image.frame
	case alone:
		return annotation
	}
	return new(Value) // which no image has
}
