package ops

import "gopkg.in/yaml.v3"

func init() {
	Register[views](Spec{
		Name: "views",
		Doc:  "Runs steps several times on one decoded image, with independent draws, giving [batch, count, ...]. Later steps apply to each view.",
	})
}

type views struct {
	Count int          `param:"count" required:"true" min:"1" max:"64" doc:"the number of views"`
	Steps []*yaml.Node `param:"steps" required:"true" accepts:"a list of steps" doc:"what makes one view"`
}

func (*views) Infer(in Field) (Field, error) { return in, nil }

func (o *views) Repeats() ([]*yaml.Node, int) { return o.Steps, o.Count }
