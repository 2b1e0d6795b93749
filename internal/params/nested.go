package params

import (
	"cmp"
	"errors"

	"gopkg.in/yaml.v3"
)

// Unmarshaler is a parameter with a structure of its own. Its tag accepts says what that is.
type Unmarshaler interface {
	// UnmarshalParam decodes a node. Folder is where relative paths start.
	UnmarshalParam(node *yaml.Node, folder string) error
}

// MistakeAt is a Mistake that points at a node.
func MistakeAt(node *yaml.Node, message, suggestion string) error {
	return &Mistake{at: node, Message: message, Suggestion: suggestion}
}

// Nested fills a tagged struct from a mapping inside a parameter, and returns the first mistake.
// Any other node is taken as the value of the struct's first parameter.
func Nested(node *yaml.Node, folder, owner string, target any) (first error) {
	if node = reparse(node); node.Kind != yaml.MappingNode {
		node = &yaml.Node{Line: node.Line, Column: node.Column, Content: []*yaml.Node{{Value: Of(target)[0].Name}, node}}
	}
	decode(node, folder, owner, []any{target}, func(err error) { first = cmp.Or(first, err) })
	if mistake, located := errors.AsType[*Mistake](first); located {
		mistake.at = cmp.Or(mistake.at, Lookup(node, mistake.Param), node)
	}
	return first
}
