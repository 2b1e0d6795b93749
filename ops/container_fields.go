package ops

import (
	"cmp"
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// fieldList is a source's fields parameter, in the order written:
//
//	fields: {data: [jpg, png], label: cls, caption: {from: txt, kind: text}}
type fieldList []fieldSpec

// fieldSpec says where one field is stored and what it becomes.
type fieldSpec struct {
	Name  string
	From  []string     `param:"from" doc:"the members, features or columns to look in, of which the first present is read; by default the field's name"`
	Kind  Kind         `param:"kind" enum:"bytes,text,tensor" doc:"by default tensor for label and with a dtype or a shape, text with a key, and otherwise bytes"`
	Key   string       `param:"key" doc:"the path to a value inside JSON, such as meta.size.0"`
	DType tensor.DType `param:"dtype" enum:"bool,uint8,uint16,uint32,int8,int16,int32,int64,float16,float32,float64" doc:"a tensor's type; by default int64 for label, and otherwise float32"`
	Shape []int        `param:"shape" min:"-1" max:"1073741824" doc:"a tensor's shape, with -1 for a length that varies; by default one number"`
}

// UnmarshalParam reads the mapping from names to declarations.
func (l *fieldList) UnmarshalParam(node *yaml.Node, folder string) (err error) {
	*l, err = readFields(node, folder, "{data: jpg, caption: {from: txt, kind: text}}", func(name string) fieldSpec { return fieldSpec{Name: name} })
	return err
}

// readFields reads a source's fields parameter, each into the tagged struct that named returns.
func readFields[T any](node *yaml.Node, folder, example string, named func(name string) T) (fields []T, err error) {
	if node.Kind != yaml.MappingNode || len(node.Content) == 0 {
		return nil, params.MistakeAt(node, "fields must map each field's name to where it is stored", "write, for example, "+example)
	}
	for pair := range slices.Chunk(node.Content, 2) {
		name := pair[0].Value
		if slices.Contains([]string{"key", "index", "valid"}, name) {
			return nil, params.MistakeAt(pair[0], fmt.Sprintf("every batch already has %q", name), "give the field another name")
		}
		if kind := params.Lookup(pair[1], "kind"); kind != nil && (kind.Value == "audio" || kind.Value == "image") {
			return nil, params.MistakeAt(kind, fmt.Sprintf("a source gives a file's bytes, not decoded %s", kind.Value),
				fmt.Sprintf("remove kind, and begin the graph with {op: decode_%s, in: %s}", kind.Value, name))
		}
		field := named(name)
		if err := params.Nested(pair[1], folder, "the field "+name, &field); err != nil {
			return nil, err
		}
		fields = append(fields, field)
	}
	return fields, nil
}

// Check fills in the defaults, which depend on each other.
func (f *fieldSpec) Check() error {
	if len(f.From) == 0 {
		f.From = []string{f.Name}
	}
	numeric := f.DType != "" || f.Shape != nil
	switch {
	case numeric && f.Kind != "" && f.Kind != tensor.TensorKind:
		return &Mistake{Param: "kind", Message: fmt.Sprintf("a field of %s has no dtype or shape", f.Kind), Suggestion: "remove them, or write kind: tensor"}
	case numeric || f.Name == "label":
		f.Kind = cmp.Or(f.Kind, tensor.TensorKind)
	case f.Key != "":
		f.Kind = cmp.Or(f.Kind, tensor.TextKind)
	default:
		f.Kind = cmp.Or(f.Kind, tensor.BytesKind)
	}
	if f.Kind == tensor.TensorKind && f.Name == "label" {
		f.DType = cmp.Or(f.DType, tensor.Int64)
	} else if f.Kind == tensor.TensorKind {
		f.DType = cmp.Or(f.DType, tensor.Float32)
	}
	return nil
}

func (f *fieldSpec) isLabel() bool {
	return contract.NamedField{Name: f.Name, Field: f.field()}.IsLabel()
}

func (f *fieldSpec) field() Field {
	if f.Kind != tensor.TensorKind {
		return Field{Kind: f.Kind}
	}
	return Field{Kind: f.Kind, DType: f.DType, Shape: append(tensor.Shape{}, f.Shape...)}
}

func (l fieldList) named() []contract.NamedField {
	fields := make([]contract.NamedField, len(l))
	for i := range l {
		fields[i] = contract.NamedField{Name: l[i].Name, Field: l[i].field()}
	}
	return fields
}
