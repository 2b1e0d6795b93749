// Package plan turns a parsed pipeline into what the executor runs, by a list of named passes.
package plan

import (
	"github.com/stoker-ml/stoker/internal/config"
	"github.com/stoker-ml/stoker/internal/order"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
	"github.com/stoker-ml/stoker/ops"
)

// Plan is a checked pipeline. It does not change once it is built.
type Plan struct {
	Name       string
	Settings   config.Settings
	SourceName string
	Source     ops.Source
	Sampling   order.Sampling
	// Values are the source's fields, in their order, and then one for each field that a step writes.
	Values  []*Value
	Steps   []*Step
	Outputs []Output
}

// Value is one version of a field. A step that rewrites a field makes a new value.
type Value struct {
	ID   int
	Name string
	tensor.Field
	// Step wrote the value from Input. Both are nil for a field of the source.
	Step  *Step
	Input *Value
	// Random is true if a draw lies anywhere on the way to this value.
	Random bool
}

// Step is an operator with its place in the graph.
type Step struct {
	config.Step
	Writes []*Value
	// Ordinal counts the random steps before this one, and selects its random stream.
	Ordinal int
}

// Draws reports whether the step uses random numbers.
func (s *Step) Draws() bool { return s.Spec.Random || s.P < 1 }

// Output is one tensor of a batch.
type Output struct {
	*Value
	// Store writes the image that the output is made from. It is nil for a value that is copied as it is.
	Store *primitive.Store
}

// passes build a plan. Each runs only if those before it reported nothing.
var passes = []func(*builder){
	(*builder).resolveFields,
	(*builder).numberRandomSteps,
	(*builder).dropUnused,
	(*builder).chooseStores,
}

type builder struct {
	*Plan
	file *config.File
}

// Build plans a parsed file, or returns every problem with it.
func Build(file *config.File) (*Plan, error) {
	b := &builder{file: file, Plan: &Plan{
		Name: file.Name, Settings: file.Settings, SourceName: file.SourceName, Source: file.Source, Sampling: file.Sampling,
	}}
	for _, pass := range passes {
		pass(b)
		if err := file.Report.Err(); err != nil {
			return nil, err
		}
	}
	return b.Plan, nil
}

// SampleBytes is the size of one sample's outputs, or tensor.Varies.
func (p *Plan) SampleBytes() int {
	total := 0
	for _, output := range p.Outputs {
		elements := output.Shape.Elements()
		if elements == tensor.Varies {
			return tensor.Varies
		}
		total += elements * output.DType.Size()
	}
	return total
}
