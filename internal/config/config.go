// Package config parses a pipeline file into settings, a source and steps, each checked by itself.
// How the steps fit together is the planner's business.
package config

import (
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/diag"
	"github.com/stoker-ml/stoker/internal/order"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/ops"
)

// Origin is where a pipeline's text came from, and what the caller set.
type Origin struct {
	Name   string
	Folder string
	// Embedded files have no folder, so their default for the parameter data leads nowhere.
	Embedded bool
	Params   map[string]string
}

// File is a parsed pipeline. Parts that had mistakes are nil, and the mistakes are in Report.
type File struct {
	params.Decoder
	Name       string
	Settings   Settings
	SourceName string
	Source     contract.Source
	SourceNode *yaml.Node
	Sampling   order.Sampling
	Steps      []Step
	Outputs    []*yaml.Node

	sourceless *yaml.Node
}

// MissingSource adds the problem of a file that has no source. That is left till last, since a program may supply the samples.
func (f *File) MissingSource() error {
	if f.sourceless != nil {
		f.Report.Add(f.sourceless, `a pipeline needs "source"`, "source is where samples come from, such as {op: image_folder, root: photos}; only a Go program that supplies the samples may leave it out")
	}
	return f.Report.Err()
}

// Step is one entry of the graph.
type Step struct {
	Wiring
	Node     *yaml.Node
	Spec     *ops.Spec
	Operator ops.Operator
	// Branches holds the choices of one_of, or the one list of steps of views.
	Branches [][]Step
}

// Wiring is the keys that every step has.
type Wiring struct {
	In     []*yaml.Node `param:"in" doc:"the fields to read; by default the previous step's out"`
	Out    []*yaml.Node `param:"out" doc:"the fields to write; by default the same as in"`
	P      float64      `param:"p" default:"1" min:"0" max:"1" doc:"the chance that the step applies to a sample"`
	Device string       `param:"device" default:"auto" enum:"auto,cpu,cuda" doc:"where the step runs when batches go to a GPU; it changes no byte"`
}

type sections struct {
	Name    string       `param:"name"`
	Params  *yaml.Node   `param:"params"`
	Source  *yaml.Node   `param:"source"`
	Graph   *yaml.Node   `param:"graph"`
	Outputs []*yaml.Node `param:"outputs" required:"true" doc:"the fields that a batch holds, such as [image, label]"`
}

type opKey struct {
	Op string `param:"op"`
}

// Parse reads a pipeline. It returns nil if the text is not a YAML mapping.
func Parse(text string, origin Origin, report *diag.Report) *File {
	root := parseYAML(diag.Plain(text), report)
	if root == nil {
		return nil
	}
	substitute(root, origin, report)
	file := &File{Decoder: params.Decoder{Report: report, Folder: origin.Folder}}
	var top sections
	file.Mapping(root, "a pipeline", &top, &file.Settings)
	if err := file.Settings.Check(); err != nil { // also when another setting is wrong
		file.Blame(root, err)
	}
	file.Name, file.Outputs = top.Name, top.Outputs
	if top.Outputs != nil && len(top.Outputs) == 0 {
		report.Add(params.Lookup(root, "outputs"), "outputs is empty", "list the fields that a batch holds, such as [image, label]")
	}
	if top.Source != nil {
		file.parseSource(top.Source)
	} else {
		file.SourceName, file.Source, file.sourceless = "external", ops.Find("external").New().(contract.Source), root
		params.SetDefaults(file.Source)
		params.SetDefaults(&file.Sampling)
	}
	if top.Graph != nil && top.Graph.Kind != yaml.SequenceNode {
		report.Add(top.Graph, "graph must be a list of steps", `begin each step with "- op: NAME"`)
		file.Steps = []Step{{Node: top.Graph}}
	} else if top.Graph != nil {
		file.Steps = file.parseSteps(top.Graph.Content)
	}
	return file
}

func (f *File) parseSource(node *yaml.Node) {
	spec := f.lookUp(node, true)
	if spec == nil {
		return
	}
	f.SourceName, f.Source, f.SourceNode = spec.Name, spec.New().(contract.Source), node
	// Sharding is a matter of the run and of the order alike, so it may be set in either place.
	var sharding struct {
		Shard bool `param:"shard" default:"true"`
	}
	f.Mapping(node, spec.Name, &opKey{}, f.Source, &f.Sampling, &sharding)
	f.Settings.Shard = f.Settings.Shard && sharding.Shard
	if !f.parseMix(f.Source) {
		f.Source = nil
	}
}

// parseMix reads the sources inside a mix, and reports whether the source's fields are then known.
func (f *File) parseMix(source contract.Source) bool {
	mix, mixes := source.(contract.Joiner)
	if !mixes || len(mix.Parts()) == 0 {
		return !mixes
	}
	parts, complete := make([]contract.Part, len(mix.Parts())), true
	for i, inner := range mix.Parts() {
		spec, part := f.lookUp(inner, true), &parts[i]
		if spec == nil {
			complete = false
			continue
		}
		part.Source = spec.New().(contract.Source)
		complete = f.Mapping(inner, spec.Name, &opKey{}, part.Source, &part.Sampling, part) && complete
		complete = f.parseMix(part.Source) && complete
	}
	if !complete {
		return false
	}
	blamed, err := mix.Join(parts)
	if err != nil {
		f.Blame(mix.Parts()[blamed], err)
	}
	return err == nil
}

func (f *File) parseSteps(nodes []*yaml.Node) []Step {
	steps := make([]Step, len(nodes))
	for i, node := range nodes {
		steps[i] = f.parseStep(node)
	}
	return steps
}

func (f *File) parseStep(node *yaml.Node) Step {
	step := Step{Node: node, Spec: f.lookUp(node, false)}
	if step.Spec == nil {
		return step
	}
	if operator := step.Spec.New(); f.Mapping(node, step.Spec.Name, &opKey{}, operator, &step.Wiring) {
		step.Operator = operator.(ops.Operator)
	}
	switch operator := step.Operator.(type) {
	case contract.Repeater:
		nodes, _ := operator.Repeats()
		step.Branches = [][]Step{f.parseSteps(nodes)}
	case contract.Chooser:
		choices, _ := operator.Choices()
		for _, nodes := range choices {
			step.Branches = append(step.Branches, f.parseSteps(nodes))
		}
	}
	pinBranches(step.Branches, step.Device)
	if step.Spec.UsualP > 0 && params.Lookup(node, "p") == nil {
		f.Report.Add(params.Lookup(node, "op"), step.Spec.Name+` needs "p", the chance that it applies`,
			fmt.Sprintf("add p: %v, as in torchvision, or p: 1 for every sample", step.Spec.UsualP))
	}
	return step
}

// pinBranches passes a step's device on to the steps inside it that name none.
func pinBranches(branches [][]Step, device string) {
	for _, steps := range branches {
		for i := range steps {
			if steps[i].Device == "auto" {
				steps[i].Device = device
				pinBranches(steps[i].Branches, device)
			}
		}
	}
}

// lookUp finds the source or operator that a mapping names.
func (f *File) lookUp(node *yaml.Node, wantSource bool) *ops.Spec {
	role := map[bool]string{true: "source", false: "operator"}
	var names []string
	for _, spec := range ops.All() {
		if spec.IsSource() == wantSource {
			names = append(names, spec.Name)
		}
	}
	if node.Kind != yaml.MappingNode || params.Lookup(node, "op") == nil {
		first := node
		if len(node.Content) > 0 {
			first = node.Content[0]
		}
		suggestion := "write op: followed by one of " + strings.Join(names, ", ")
		if nearest := diag.Nearest(first.Value, names); nearest != "" {
			suggestion = fmt.Sprintf(`write "op: %s"`, nearest)
		}
		f.Report.Add(first, fmt.Sprintf(`"op" must name the %s here`, role[wantSource]), suggestion)
		return nil
	}
	op := params.Lookup(node, "op")
	switch spec := ops.Find(op.Value); {
	case op.Tag == params.Unresolved:
	case spec == nil:
		f.Report.Add(op, fmt.Sprintf("unknown %s %q", role[wantSource], op.Value), diag.SuggestOperator(op.Value, names))
	case spec.IsSource() != wantSource:
		f.Report.Add(op, fmt.Sprintf("%s is no %s", op.Value, role[wantSource]), "a source goes under source, and operators under graph")
	default:
		return spec
	}
	return nil
}
