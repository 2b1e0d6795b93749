package params

import (
	"errors"
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/diag"
)

// Tags of scalars that came from a substituted parameter. Such text takes the type that its place needs.
const (
	FromFile   = "!from-file"
	FromCaller = "!from-caller" // a relative path in it starts at the working folder
	Unresolved = "!unresolved"  // the substitution failed, and has been reported
)

// Mistake is a wrong value, with advice.
type Mistake struct {
	Param, Message, Suggestion string

	at *yaml.Node
}

func (m *Mistake) Error() string {
	if m.Suggestion == "" {
		return m.Message
	}
	return m.Message + "; " + m.Suggestion
}

// Decoder fills structs from the mappings of one file.
type Decoder struct {
	Report *diag.Report
	// Folder is where the file's relative paths start.
	Folder string
}

// Mapping shares out the keys of a mapping among targets, and reports whether every value could be set.
// Owner names the mapping in messages. A target with a method Check() error has it called afterwards.
func (d Decoder) Mapping(mapping *yaml.Node, owner string, targets ...any) bool {
	return decode(mapping, d.Folder, owner, targets, func(err error) { d.Blame(mapping, err) })
}

// decode is Mapping, with each mistake passed to blame.
func decode(mapping *yaml.Node, folder, owner string, targets []any, blame func(error)) bool {
	var names, misspelt []string
	for _, target := range targets {
		for _, param := range Of(target) {
			names = append(names, param.Name)
		}
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if key := pair[0]; !slices.Contains(names, key.Value) {
			blame(MistakeAt(key, fmt.Sprintf("%s has no key %q", owner, key.Value), diag.SuggestKey(key.Value, names)))
			misspelt = append(misspelt, diag.Nearest(key.Value, names))
		}
	}
	complete := true
	for _, target := range targets {
		complete = fill(mapping, folder, owner, target, misspelt, blame) && complete
	}
	return complete
}

func fill(mapping *yaml.Node, folder, owner string, target any, misspelt []string, blame func(error)) bool {
	SetDefaults(target)
	complete := true
	for _, param := range Of(target) {
		node := Lookup(mapping, param.Name)
		if node != nil {
			if err := param.set(param.in(target), node, folder); err != nil {
				blame(err)
				complete = false
			}
		} else if param.Required {
			if !slices.Contains(misspelt, param.Name) {
				blame(MistakeAt(mapping, fmt.Sprintf("%s needs %q", owner, param.Name), param.Name+" is "+param.Doc))
			}
			complete = false
		}
	}
	if checker, checks := target.(interface{ Check() error }); checks && complete {
		if err := checker.Check(); err != nil {
			blame(err)
			return false
		}
	}
	return complete
}

// Blame reports an error at the part of a mapping that it concerns.
func (d Decoder) Blame(mapping *yaml.Node, err error) {
	mistake, located := errors.AsType[*Mistake](err)
	if !located {
		mistake = &Mistake{Message: err.Error()}
	}
	for _, at := range []*yaml.Node{mistake.at, Lookup(mapping, mistake.Param), Lookup(mapping, "op"), mapping} {
		if at != nil {
			if at.Tag != Unresolved {
				d.Report.Add(at, mistake.Message, mistake.Suggestion)
			}
			return
		}
	}
}

// Lookup returns the value of a key in a mapping, or nil if the key is absent or has no value. A list has no keys.
func Lookup(mapping *yaml.Node, key string) *yaml.Node {
	if mapping.Kind == yaml.SequenceNode {
		return nil
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key && pair[1].Tag != "!!null" {
			return pair[1]
		}
	}
	return nil
}

// SetDefaults gives every parameter of target that has a default that value.
func SetDefaults(target any) {
	for _, param := range Of(target) {
		if param.Default == "" {
			continue
		}
		if err := Set(target, param.Name, param.Default); err != nil {
			panic(fmt.Sprintf("%T declares a wrong default: %v", target, err))
		}
	}
}

// Set gives one parameter of target a value from the caller, checked as the file's would be.
func Set(target any, name, text string) error {
	var names []string
	for _, param := range Of(target) {
		if names = append(names, param.Name); param.Name == name {
			return param.set(param.in(target), &yaml.Node{Kind: yaml.ScalarNode, Tag: FromCaller, Value: text}, "")
		}
	}
	return &Mistake{Message: fmt.Sprintf("there is no setting %q", name), Suggestion: diag.Suggest(name, names)}
}
