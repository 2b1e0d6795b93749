package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/diag"
	"github.com/stoker-ml/stoker/internal/params"
)

var reference = regexp.MustCompile(`\$\$|\$\{[^}]*\}|\$[A-Za-z_]\w*`)

// maxSubstituted stops parameters that are built from each other from growing without bound.
// It counts the bytes and the values that substitution adds to a file.
const maxSubstituted = 1 << 22

type substitution struct {
	values map[string]*yaml.Node
	report *diag.Report
	added  int
}

// substitute replaces ${name} and $name throughout root, by the caller's value or else the file's default.
func substitute(root *yaml.Node, origin Origin, report *diag.Report) {
	s := &substitution{values: map[string]*yaml.Node{}, report: report}
	declared := params.Lookup(root, "params")
	if declared != nil && declared.Kind != yaml.MappingNode {
		report.Add(declared, "params must be a mapping", "write one line for each: name: default")
	} else if declared != nil {
		for pair := range slices.Chunk(declared.Content, 2) {
			s.declare(pair[0], pair[1], origin)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(origin.Params)) {
		if s.values[name] == nil {
			report.Add(nil, fmt.Sprintf("the pipeline has no parameter %q to set", name), diag.Suggest(name, s.names()))
		}
	}
	for pair := range slices.Chunk(root.Content, 2) {
		if pair[0].Value != "params" {
			s.expand(pair[1])
		}
	}
}

func (s *substitution) declare(key, value *yaml.Node, origin Origin) {
	name := key.Value
	if given, isGiven := origin.Params[name]; isGiven {
		value = &yaml.Node{Kind: yaml.ScalarNode, Tag: params.FromCaller, Value: given}
	} else if value.Tag == "!!null" || origin.Embedded && name == "data" {
		s.report.Add(key, fmt.Sprintf("the parameter %q needs a value", name),
			fmt.Sprintf("give it with --set %s=VALUE (engine.Set in Go, params in Python)", name))
		value.Tag = params.Unresolved
	} else {
		s.expand(value)
	}
	s.values[name] = value
}

func (s *substitution) names() []string { return slices.Sorted(maps.Keys(s.values)) }

func (s *substitution) expand(node *yaml.Node) {
	for _, child := range node.Content {
		s.expand(child)
	}
	if node.Kind != yaml.ScalarNode || !reference.MatchString(node.Value) {
		return
	}
	original := *node
	leading := s.values[nameIn(reference.FindString(node.Value))]
	if leading != nil && leading.Kind != yaml.ScalarNode && reference.FindString(node.Value) == node.Value {
		if node.Tag = params.Unresolved; s.admit(leading, node) {
			*node = *leading
		}
		return
	}
	node.Tag = params.FromFile
	if leading != nil && leading.Tag == params.FromCaller && node.Value[0] == '$' {
		node.Tag = params.FromCaller
	}
	node.Value = reference.ReplaceAllStringFunc(node.Value, func(match string) string {
		name := nameIn(match)
		switch value := s.values[name]; {
		case match == "$$":
			return "$"
		case value == nil:
			s.report.Add(&original, fmt.Sprintf("no parameter %q is declared under params", name),
				diag.Suggest(name, s.names())+" (a dollar sign itself is written $$)")
		case value.Kind != yaml.ScalarNode:
			s.report.Add(&original, fmt.Sprintf("the parameter %q is a list or a mapping, and cannot be part of a text", name), "")
		case value.Tag != params.Unresolved && s.admit(value, &original):
			return value.Value
		}
		node.Tag = params.Unresolved
		return match
	})
}

// admit counts a value against maxSubstituted, and reports the place where that is first passed.
func (s *substitution) admit(value, at *yaml.Node) bool {
	if s.added > maxSubstituted {
		return false
	}
	if s.added += 1 + len(value.Value); s.added > maxSubstituted {
		s.report.Add(at, "the parameters grow past 4 MiB here", "build them from fewer copies of each other")
		return false
	}
	return !slices.ContainsFunc(value.Content, func(child *yaml.Node) bool { return !s.admit(child, at) })
}

func nameIn(reference string) string { return strings.Trim(reference, "${} ") }
