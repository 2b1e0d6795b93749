package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/order"
)

func init() {
	Register[Mix](Spec{
		Name: "mix",
		Doc:  "Reads several sources as one, each with a share of every epoch. It has the fields that all of them have alike.",
	})
}

// Mix is a source made of others. The parser reads Sources, and passes them to Join.
type Mix struct {
	Sources []*yaml.Node `param:"sources" required:"true" accepts:"a list of sources, each with a weight and a name if wanted" doc:"what to mix; without weights, an epoch has each sample once"`

	parts  []MixPart
	fields []NamedField
}

// MixPart is a source in a mix, with the keys that it takes there.
type MixPart struct {
	Name     string  `param:"name" doc:"begins the source's keys; by default its place in the list"`
	Weight   float64 `param:"weight" above:"0" max:"1e15" doc:"the source's share of an epoch, relative to the others'"`
	Source   Source
	Sampling order.Sampling
}

// Check validates what the tags cannot express.
func (o *Mix) Check() error {
	if len(o.Sources) == 0 {
		return &Mistake{Param: "sources", Message: "sources is empty", Suggestion: "list the sources to mix"}
	}
	return nil
}

// Join checks that the parts fit together. With an error it returns the place of the part to blame.
func (o *Mix) Join(parts []MixPart) (int, error) {
	o.parts, o.fields = parts, slices.Clone(parts[0].Source.Fields())
	for i := range parts {
		part := &parts[i]
		part.Name = cmp.Or(part.Name, strconv.Itoa(i))
		o.fields = slices.DeleteFunc(o.fields, func(field NamedField) bool { return part.find(field) < 0 })
		switch {
		case slices.ContainsFunc(parts[:i], func(earlier MixPart) bool { return earlier.Name == part.Name }):
			return i, &Mistake{Param: "name", Message: fmt.Sprintf("two sources are named %q", part.Name), Suggestion: "rename one"}
		case (part.Weight == 0) != (parts[0].Weight == 0):
			return i, &Mistake{Param: "weight", Message: "only some sources have a weight", Suggestion: "give one to each, or to none"}
		case len(o.fields) == 0:
			return i, &Mistake{Message: "this source has no field in common with those before it", Suggestion: "give their fields the same names and types"}
		}
	}
	return 0, nil
}

// find returns the source's own number for a field, or -1.
func (p *MixPart) find(field NamedField) int {
	return slices.IndexFunc(p.Source.Fields(), func(own NamedField) bool { return reflect.DeepEqual(own, field) })
}

// Fields lists what all the sources have.
func (o *Mix) Fields() []NamedField { return o.fields }

// Open opens every source.
func (o *Mix) Open(ctx context.Context, log *slog.Logger) (Dataset, error) {
	m := &mixed{starts: []int{0}}
	for _, part := range o.parts {
		dataset, err := part.Source.Open(ctx, log)
		if err == nil {
			err = m.add(part, dataset, o.fields)
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("source %s of the mix: %w", part.Name, err), m.Close())
		}
	}
	if slices.ContainsFunc(m.datasets, func(dataset Dataset) bool { _, fetches := dataset.(Fetcher); return fetches }) {
		return fetchingMix{m}, nil
	}
	return m, nil
}
