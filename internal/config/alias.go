package config

import (
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/diag"
)

// maxAliased bounds the values that aliases add to a file, since each level of them can multiply its size.
// A long text counts as one value for each valueBytes of it.
const maxAliased, valueBytes = 100_000, 32

// expansion makes the checks that the library leaves out when it parses to nodes.
type expansion struct {
	report *diag.Report
	// following is the aliases that lead to the current node, outermost first.
	following []*yaml.Node
	aliased   int
	failed    bool
}

// expandAliases copies a tree, replacing aliases and merge keys by what they stand for.
// It reports repeated keys, and returns nil after reporting a tree that has no end or is too large.
func expandAliases(root *yaml.Node, report *diag.Report) *yaml.Node {
	e := &expansion{report: report}
	if root = e.expand(root); e.failed {
		return nil
	}
	return root
}

func (e *expansion) expand(node *yaml.Node) *yaml.Node {
	if len(e.following) > 0 {
		e.aliased += 1 + len(node.Value)/valueBytes
	}
	switch {
	case e.failed:
		return node
	case e.aliased > maxAliased:
		e.fail(e.following[0], fmt.Sprintf("aliases add more than %d values by here", maxAliased), "nest them less deeply")
		return node
	case slices.Contains(e.following, node):
		e.fail(node, fmt.Sprintf("the alias *%s stands for a value that contains it", node.Value), "move it out of that value")
		return node
	case node.Kind == yaml.AliasNode:
		e.following = append(e.following, node)
		defer func() { e.following = e.following[:len(e.following)-1] }()
		return e.expand(node.Alias)
	}
	expanded := *node
	expanded.Content = nil
	for _, child := range node.Content {
		expanded.Content = append(expanded.Content, e.expand(child))
	}
	if node.Kind == yaml.MappingNode && !e.failed {
		expanded.Content = e.merge(expanded.Content)
	}
	return &expanded
}

func (e *expansion) fail(at *yaml.Node, message, suggestion string) {
	e.report.Add(at, message, suggestion)
	e.failed = true
}

// merge returns a mapping's keys and values with each key once. Its own win over those that << brings in.
func (e *expansion) merge(content []*yaml.Node) (merged []*yaml.Node) {
	seen := map[string]*yaml.Node{}
	var inherited []*yaml.Node
	for pair := range slices.Chunk(content, 2) {
		switch key, value := pair[0], pair[1]; {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			inherited = append(inherited, value.Content...)
		case key.Tag == "!!merge":
			inherited = append(inherited, value)
		case key.Kind != yaml.ScalarNode:
			e.report.Add(key, "a key cannot be a list or a mapping", "a parameter is written ${name}")
		case seen[key.Value] != nil:
			e.report.Add(key, fmt.Sprintf("%q is already given on line %d", key.Value, seen[key.Value].Line),
				`remove one of them, or begin a new step with "- op:"`)
		default:
			seen[key.Value], merged = key, append(merged, pair...)
		}
	}
	for _, mapping := range inherited {
		if mapping.Kind != yaml.MappingNode {
			e.report.Add(mapping, "<< merges only mappings", "give it an alias of one, such as <<: *defaults")
			continue
		}
		for pair := range slices.Chunk(mapping.Content, 2) {
			if key := pair[0]; seen[key.Value] == nil {
				seen[key.Value], merged = key, append(merged, pair...)
			}
		}
	}
	return merged
}
