package engine

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/fault"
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
	Settings Keys
	Params   Keys
	Source   Keys
	Graph    []Keys
	Outputs  []string
}

// New checks a definition as Load checks a file. Its problems quote the definition as YAML.
func New(definition Definition, params ...Param) (*Pipeline, error) {
	keys := Keys{}
	for key, part := range (Keys{"params": definition.Params, "source": definition.Source, "graph": definition.Graph, "outputs": definition.Outputs}) {
		if _, isSet := definition.Settings[key]; isSet {
			return nil, fault.Errorf(InvalidPipeline, "%q is not a setting; the Definition has a field for it", key)
		}
		if reflect.ValueOf(part).Len() > 0 {
			keys[key] = part
		}
	}
	maps.Copy(keys, definition.Settings)
	root, err := nodeOf(keys, "definition", 0)
	if err != nil {
		return nil, err
	}
	text, err := yaml.Marshal(root)
	if err != nil {
		return nil, &Error{Reason: InvalidPipeline, Err: err}
	}
	return Parse(string(text), params...)
}

// maxNesting stops at a value that contains itself.
const maxNesting = 100

// nodeOf writes the value of a key as YAML. The library's encoder would panic at some values and garble others.
func nodeOf(value any, key string, depth int) (*yaml.Node, error) {
	if ref, isRef := value.(Ref); isRef {
		return textNode("${" + string(ref) + "}"), nil
	}
	switch v := reflect.ValueOf(value); {
	case depth > maxNesting:
		return nil, fault.Errorf(InvalidPipeline, "%q is nested more than %d deep, or contains itself", key, maxNesting)
	case value == nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}, nil
	case v.Kind() == reflect.String && !utf8.ValidString(v.String()):
		return nil, fault.Errorf(InvalidPipeline, "%q is not UTF-8; give such a path with engine.Set", key)
	case v.Kind() == reflect.String:
		return textNode(strings.ReplaceAll(v.String(), "$", "$$")), nil
	case v.Kind() == reflect.Bool || v.CanInt() || v.CanUint() || v.CanFloat():
		node := new(yaml.Node)
		return node, typed(node.Encode(value))
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		return listNode(v, key, depth)
	case v.Kind() == reflect.Map:
		return mappingNode(v, key, depth)
	}
	return nil, fault.Errorf(InvalidPipeline, "%q has the type %T; a Definition holds text, numbers, bools, lists, Keys and Refs", key, value)
}

func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if strings.Contains(text, "\n") {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

func listNode(list reflect.Value, key string, depth int) (_ *yaml.Node, err error) {
	node := &yaml.Node{Kind: yaml.SequenceNode, Content: make([]*yaml.Node, list.Len())}
	for i := 0; i < list.Len() && err == nil; i++ {
		node.Content[i], err = nodeOf(list.Index(i).Interface(), key, depth+1)
	}
	return node, err
}

func mappingNode(mapping reflect.Value, key string, depth int) (*yaml.Node, error) {
	node, names := &yaml.Node{Kind: yaml.MappingNode}, mapping.MapKeys()
	slices.SortFunc(names, func(a, b reflect.Value) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	for _, name := range names {
		nameNode, err := nodeOf(name.Interface(), key, depth+1)
		if err != nil {
			return nil, err
		}
		valueNode, err := nodeOf(mapping.MapIndex(name).Interface(), nameNode.Value, depth+1)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, nameNode, valueNode)
	}
	return node, nil
}
