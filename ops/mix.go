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

	"github.com/stoker-ml/stoker/internal/contract"
)

func init() {
	Register[mix](Spec{
		Name: "mix",
		Doc:  "Reads several sources as one, each with a share of every epoch. It has the fields that all of them have alike.",
	})
}

type mix struct {
	Sources []*yaml.Node `param:"sources" required:"true" accepts:"a list of sources, each with a weight and a name if wanted" doc:"what to mix; without weights, an epoch has each sample once"`

	parts  []contract.Part
	fields []contract.NamedField
}

func (o *mix) Check() error {
	if len(o.Sources) == 0 {
		return &Mistake{Param: "sources", Message: "sources is empty", Suggestion: "list the sources to mix"}
	}
	return nil
}

func (o *mix) Parts() []*yaml.Node { return o.Sources }

func (o *mix) Join(parts []contract.Part) (int, error) {
	o.parts, o.fields = parts, slices.Clone(parts[0].Source.Fields())
	for i := range parts {
		part := &parts[i]
		part.Name = cmp.Or(part.Name, strconv.Itoa(i))
		o.fields = slices.DeleteFunc(o.fields, func(field contract.NamedField) bool { return fieldNumber(part.Source, field) < 0 })
		switch {
		case slices.ContainsFunc(parts[:i], func(earlier contract.Part) bool { return earlier.Name == part.Name }):
			return i, &Mistake{Param: "name", Message: fmt.Sprintf("two sources are named %q", part.Name), Suggestion: "rename one"}
		case (part.Weight == 0) != (parts[0].Weight == 0):
			return i, &Mistake{Param: "weight", Message: "only some sources have a weight", Suggestion: "give one to each, or to none"}
		case len(o.fields) == 0:
			return i, &Mistake{Message: "this source has no field in common with those before it", Suggestion: "give their fields the same names and types"}
		}
	}
	return 0, nil
}

// fieldNumber returns a source's own number for a field, or -1.
func fieldNumber(source contract.Source, field contract.NamedField) int {
	return slices.IndexFunc(source.Fields(), func(own contract.NamedField) bool { return reflect.DeepEqual(own, field) })
}

func (o *mix) Fields() []contract.NamedField { return o.fields }

func (o *mix) Open(ctx context.Context, log *slog.Logger) (contract.Dataset, error) {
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
	if slices.ContainsFunc(m.datasets, func(dataset contract.Dataset) bool { _, fetches := dataset.(contract.Fetcher); return fetches }) {
		return fetchingMix{m}, nil
	}
	return m, nil
}
