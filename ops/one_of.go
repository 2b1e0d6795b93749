package ops

import (
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"
)

func init() {
	Register[OneOf](Spec{
		Name:   "one_of",
		Doc:    "Picks one of several lists of steps, for each sample. Around batch steps it picks once for each batch.",
		Random: true,
	})
}

// OneOf is a choice between steps. The planner does the wiring.
type OneOf struct {
	Choices []*yaml.Node `param:"choices" required:"true" accepts:"a list, each a step or a list of steps" doc:"what to pick from; [] does nothing"`
	Weights []float64    `param:"weights" min:"0" max:"1e9" doc:"the odds of each choice; equal by default"`
}

// Check validates what the tags cannot express.
func (o *OneOf) Check() error {
	if len(o.Choices) == 0 {
		return &Mistake{Param: "choices", Message: "choices is empty", Suggestion: "list the steps to pick from"}
	}
	if o.Weights == nil {
		o.Weights = slices.Repeat([]float64{1}, len(o.Choices))
	}
	if len(o.Weights) != len(o.Choices) || slices.Max(o.Weights) == 0 {
		return &Mistake{Param: "weights", Message: "the weights do not fit the choices", Suggestion: fmt.Sprintf("give %d, at least one above 0", len(o.Choices))}
	}
	return nil
}

// Infer passes the field on.
func (*OneOf) Infer(in Field) (Field, error) { return in, nil }

// Pick draws a choice.
func (o *OneOf) Pick(random *Random) int {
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
