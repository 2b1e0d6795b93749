package engine

import (
	"maps"
	"strings"

	"gopkg.in/yaml.v3"
)

// Keys is the keys of a source, a step or a pipeline, as they would be written in YAML.
// Values are text, numbers, bools, lists, Keys and Refs.
type Keys map[string]any

// Ref stands for the value of one of a Definition's Params.
type Ref string

// Op is a source or a step.
func Op(name string, keys ...Keys) Keys {
	op := Keys{"op": name}
	for _, more := range keys {
		maps.Copy(op, more)
	}
	return op
}

// Definition is a pipeline written in Go.
type Definition struct {
	// Settings holds the top-level keys, such as "batch_size".
	Settings Keys   `yaml:",inline"`
	Params   Keys   `yaml:"params,omitempty"`
	Source   Keys   `yaml:"source,omitempty"`
	Graph    []Keys `yaml:"graph,omitempty"`
	Outputs  []string
}

// New checks a definition as Load checks a file. Its problems quote the definition as YAML.
func New(definition Definition, params ...Param) (*Pipeline, error) {
	var root yaml.Node
	if err := root.Encode(definition); err != nil {
		return nil, &Error{Reason: InvalidPipeline, Err: err}
	}
	resolveRefs(&root)
	text, err := yaml.Marshal(&root)
	if err != nil {
		return nil, &Error{Reason: InvalidPipeline, Err: err}
	}
	return Parse(string(text), params...)
}

const refTag = "!ref"

// MarshalYAML marks the name, to tell it from ordinary text.
func (r Ref) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: refTag, Value: string(r)}, nil
}

// resolveRefs writes Refs as parameters, and keeps dollar signs elsewhere as they are.
func resolveRefs(node *yaml.Node) {
	if node.Value = strings.ReplaceAll(node.Value, "$", "$$"); node.Tag == refTag {
		node.Tag, node.Style, node.Value = "!!str", 0, "${"+node.Value+"}"
	}
	for _, child := range node.Content {
		resolveRefs(child)
	}
}
