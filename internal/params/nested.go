package params

import (
	"errors"
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/diag"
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
func Nested(node *yaml.Node, folder, owner string, target any) error {
	SetDefaults(target)
	list := Of(target)
	if node = reparse(node); node.Kind != yaml.MappingNode {
		node = &yaml.Node{Line: node.Line, Column: node.Column, Content: []*yaml.Node{{Value: list[0].Name}, node}}
	}
	var names []string
	for _, param := range list {
		names = append(names, param.Name)
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if key := pair[0]; !slices.Contains(names, key.Value) {
			return MistakeAt(key, fmt.Sprintf("%s has no key %q", owner, key.Value), diag.Suggest(key.Value, names))
		}
	}
	for _, param := range list {
		if value := Lookup(node, param.Name); value != nil {
			if err := param.set(param.in(target), value, folder); err != nil {
				return err
			}
		} else if param.Required {
			return MistakeAt(node, fmt.Sprintf("%s needs %q", owner, param.Name), param.Name+" is "+param.Doc)
		}
	}
	checker, checks := target.(interface{ Check() error })
	if !checks {
		return nil
	}
	err := checker.Check()
	if mistake, located := errors.AsType[*Mistake](err); located && mistake.at == nil {
		if mistake.at = Lookup(node, mistake.Param); mistake.at == nil {
			mistake.at = node
		}
	}
	return err
}
