package ops

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/files"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[numpy](Spec{
		Name: "numpy",
		Doc:  "Reads .npy files: one for each field of each sample, or the rows of large ones. The files of a sample are paired by name.",
	})
}

type numpy struct {
	Root     params.Path `param:"root" required:"true" doc:"the folder that holds the files; without rows, it may be an s3:// URL"`
	Declared arrayFields `param:"fields" required:"true" decides:"true" accepts:"a mapping from each field's name to from, dtype and shape" doc:"what each sample has, such as {data: {dtype: float32, shape: [3, -1]}}"`
	Rows     bool        `param:"rows" default:"false" doc:"each row of a file is a sample, and the files are mapped into memory"`
	classList
}

type arrayFields []arrayField

// arrayField says which files one field is stored in, and what it becomes.
type arrayField struct {
	Name string
	From string `param:"from" doc:"a path under root, in which one * stands for a sample's or a shard's name; by default *.npy, or with rows the field's name and .npy"`
	declaration
}

// UnmarshalParam reads the mapping from names to declarations.
func (l *arrayFields) UnmarshalParam(node *yaml.Node, folder string) (err error) {
	*l, err = readFields(node, folder, "{data: {dtype: float32, shape: [3, -1]}}", func(name string) arrayField { return arrayField{Name: name} })
	return err
}

func (f *arrayField) Check() error {
	if f.Name == "label" {
		f.DType = cmp.Or(f.DType, tensor.Int64)
	}
	if f.From != "" && (strings.Count(f.From, "*") > 1 || !strings.EqualFold(path.Ext(f.From), ".npy") || path.IsAbs(f.From)) {
		return &Mistake{Param: "from", Message: fmt.Sprintf("from cannot be %q", f.From), Suggestion: "give a path under root that ends with .npy, and has at most one *"}
	}
	return f.declaration.Check()
}

func (o *numpy) Check() error {
	for i := range o.Declared {
		field, first := &o.Declared[i], &o.Declared[0]
		if o.Rows {
			field.From = cmp.Or(field.From, field.Name+".npy")
		}
		field.From = path.Clean(cmp.Or(field.From, "*.npy"))
		mistake := &Mistake{Param: "fields"}
		switch many := strings.Contains(field.From, "*"); {
		case !many && !o.Rows:
			mistake.Message, mistake.Suggestion = field.From+" is only one sample", "set rows: true to read its rows, or write * for each sample's name"
		case many != strings.Contains(first.From, "*"):
			mistake.Message, mistake.Suggestion = fmt.Sprintf("%s cannot be paired with %s", field.From, first.From), "write * for the shard's name in both, or in neither"
		case slices.Index(o.patterns(), field.From) < i:
			mistake.Message, mistake.Suggestion = "two fields are read from "+field.From, `give each its own files, such as from: "*_mask.npy"`
		default:
			continue
		}
		return mistake
	}
	if o.Rows {
		return cmp.Or(checkLocal("root", o.Root), o.classList.Check())
	}
	return o.classList.Check()
}

func (o *numpy) patterns() []string {
	patterns := make([]string, len(o.Declared))
	for i, field := range o.Declared {
		patterns[i] = field.From
	}
	return patterns
}

// label is the number of the declared field that gives each sample's class, or -1.
func (o *numpy) label() int {
	return slices.IndexFunc(o.Declared, func(f arrayField) bool {
		return contract.NamedField{Name: f.Name, Field: Field{DType: f.DType, Shape: f.Shape}}.IsLabel()
	})
}

// labelsByFolder reports whether a label follows the declared fields.
func (o *numpy) labelsByFolder() bool {
	return !o.Rows && !slices.ContainsFunc(o.Declared, func(f arrayField) bool { return f.Name == "label" })
}

func (o *numpy) Fields() (fields []contract.NamedField) {
	for _, field := range o.Declared {
		fields = append(fields, contract.NamedField{Name: field.Name, Field: field.field()})
	}
	if o.labelsByFolder() {
		fields = append(fields, fileFields[1])
	}
	return fields
}

func (o *numpy) Open(ctx context.Context, _ *slog.Logger) (contract.Dataset, error) {
	classes, err := o.givenClasses(ctx)
	if err != nil {
		return nil, err
	}
	found, err := files.MatchArrays(ctx, string(o.Root), o.patterns())
	if err != nil {
		return nil, err
	}
	if o.Rows {
		return o.openRows(ctx, found, classes)
	}
	return o.openFiles(ctx, found, classes)
}
