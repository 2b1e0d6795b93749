package ops

import "gopkg.in/yaml.v3"

func init() {
	Register[Views](Spec{
		Name: "views",
		Doc:  "Runs steps several times on one decoded image, with independent draws, giving [batch, count, ...]. Later steps apply to each view.",
	})
}

// Views is a repetition of steps. The planner unrolls it.
type Views struct {
	Count int          `param:"count" required:"true" min:"1" max:"64" doc:"the number of views"`
	Steps []*yaml.Node `param:"steps" required:"true" accepts:"a list of steps" doc:"what makes one view"`
}

// Infer passes the field on.
func (*Views) Infer(in Field) (Field, error) { return in, nil }
