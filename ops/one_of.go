package ops

import (
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"
)

func init() {
	Register[oneOf](Spec{
		Name:   "one_of",
		Doc:    "Picks one of several lists of steps, for each sample. Around batch steps it picks once for each batch.",
		Random: true,
	})
}

type oneOf struct {
	Options []*yaml.Node `param:"choices" required:"true" accepts:"a list, each a step or a list of steps" doc:"what to pick from; [] does nothing"`
	Weights []float64    `param:"weights" min:"0" max:"1e9" doc:"the odds of each choice; equal by default"`
}

func (o *oneOf) Check() error {
	if len(o.Options) == 0 {
		return &Mistake{Param: "choices", Message: "choices is empty", Suggestion: "list the steps to pick from"}
	}
	if o.Weights == nil {
		o.Weights = slices.Repeat([]float64{1}, len(o.Options))
	}
	if len(o.Weights) != len(o.Options) || slices.Max(o.Weights) == 0 {
		return &Mistake{Param: "weights", Message: "the weights do not fit the choices", Suggestion: fmt.Sprintf("give %d, at least one above 0", len(o.Options))}
	}
	return nil
}

func (*oneOf) Infer(in Field) (Field, error) { return in, nil }

func (o *oneOf) Choices() (steps [][]*yaml.Node, weights []float64) {
	for _, option := range o.Options {
		if option.Kind == yaml.SequenceNode {
			steps = append(steps, option.Content)
		} else {
			steps = append(steps, []*yaml.Node{option})
		}
	}
	return steps, o.Weights
}

func (o *oneOf) Pick(random *Random) int {
	total := 0.0
	for _, weight := range o.Weights {
		total += weight
	}
	point := random.Uniform(0, total)
	for choice, weight := range o.Weights {
		if point -= weight; point < 0 {
			return choice
		}
	}
	return slices.Index(o.Weights, slices.Max(o.Weights)) // only rounding gets here
}
