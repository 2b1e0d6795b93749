// Package plan turns a parsed pipeline into what the executor runs, by a list of named passes.
package plan

import (
	"reflect"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/stoker-ml/stoker/internal/config"
	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/order"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// Plan is a checked pipeline. It does not change once it is built.
type Plan struct {
	Name       string
	Settings   config.Settings
	SourceName string
	Source     contract.Source
	Sampling   order.Sampling
	// LengthField is the field of the source that group_by_length goes by.
	LengthField *Value
	// Sourceless is the error for opening a pipeline that names no source, unless the caller supplies the samples.
	Sourceless error
	// Values are the source's fields, in their order, and then one for each field that a step writes.
	Values []*Value
	// Steps run on each sample, and BatchSteps then on each batch.
	Steps      []*Step
	BatchSteps []*BatchStep
	// Outputs are a batch's tensors, and Texts its strings.
	Outputs []Output
	Texts   []*Value

	fingerprint func() uint64
}

// Step is an operator with its place in the graph.
type Step struct {
	config.Step
	Writes []*Value
	// Ordinal counts the random steps before this one, and selects its random stream.
	Ordinal int
}

// Draws reports whether the step uses random numbers.
func (s *Step) Draws() bool {
	sometimes, depends := s.Operator.(contract.SometimesRandom)
	return s.P < 1 || s.Spec.Random && (!depends || sometimes.Draws())
}

// passes build a plan. Each runs only if those before it reported nothing.
var passes = []func(*builder){
	(*builder).resolveFields,
	(*builder).chooseLengthField,
	(*builder).dropUnused,
	(*builder).checkPlaces,
	(*builder).chooseStores,
}

type builder struct {
	*Plan
	file *config.File
	// ordinals counts the random steps so far, used or not, so that asking for another output changes no draw.
	ordinals int
}

// Build plans a parsed file, or returns every problem with it.
func Build(file *config.File) (*Plan, error) {
	b := &builder{file: file, Plan: &Plan{
		Name: file.Name, Settings: file.Settings, SourceName: file.SourceName, Source: file.Source, Sampling: file.Sampling,
	}}
	for _, pass := range passes {
		pass(b)
		if file.Report.Err() != nil {
			return nil, file.MissingSource()
		}
	}
	b.Sourceless = file.MissingSource()
	b.fingerprint = sync.OnceValue(func() uint64 { return xxh3.HashString(b.canonical()) }) // a trainer may ask for the state after every batch
	return b.Plan, nil
}

func (b *builder) newStep(parsed config.Step) *Step {
	step := &Step{Step: parsed, Ordinal: b.ordinals}
	if step.Draws() {
		b.ordinals++
	}
	return step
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

// ReadsLike reports whether two plans read the same samples in the same order, onto the same device.
func (p *Plan) ReadsLike(other *Plan) bool {
	a, b := &p.Settings, &other.Settings
	return reflect.DeepEqual(p.Source, other.Source) && p.SourceName == other.SourceName &&
		reflect.DeepEqual(p.Sampling, other.Sampling) && a.Seed == b.Seed && a.Shard == b.Shard && a.Device == b.Device
}
