package ops

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/files"
	"github.com/stoker-ml/stoker/internal/manifest"
	"github.com/stoker-ml/stoker/internal/storage"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// manifestParams is the parameters of a file_list that has named columns.
type manifestParams struct {
	Declared fieldList `param:"fields" decides:"true" accepts:"a mapping from names, each to a column or to {from, kind, key, dtype, shape}" doc:"the columns to read; by default data from path, and label"`
	classList
	Separator    string   `param:"separator" doc:"what stands between several labels in one cell; by default a comma, a semicolon or a vertical bar"`
	Header       []string `param:"header" doc:"the names of the columns, for a table that has no header row"`
	Quoted       bool     `param:"quoted" default:"true" doc:"false takes a table's quotation marks for ordinary characters"`
	DecimalComma bool     `param:"decimal_comma" default:"false" doc:"real numbers are written like 0,5"`
}

// usualColumns is where a field is looked for if its declaration does not say.
var usualColumns = map[string][]string{
	"data":  {"path", "file_name", "file_path", "image_path", "file", "image", "data", "audio_filepath", "audio_path", "audio", "wav"},
	"label": {"label", "labels", "class", "target"},
}

func (o *manifestParams) checkFields() error {
	if err := o.Check(); err != nil {
		return err
	}
	if o.Declared == nil {
		o.Declared = fieldList{
			{Name: "data", From: []string{"data"}, Kind: tensor.BytesKind},
			{Name: "label", From: []string{"label"}, Kind: tensor.TensorKind, DType: tensor.Int64},
		}
	}
	if o.Declared[0].Kind != tensor.BytesKind {
		return &Mistake{Param: "fields", Message: "the first field must be the column of paths", Suggestion: "begin with, for example, data: path"}
	}
	for i := range o.Declared {
		field := &o.Declared[i]
		if usual := usualColumns[field.Name]; usual != nil && slices.Equal(field.From, []string{field.Name}) {
			field.From = usual
		}
		if field.Key != "" {
			return &Mistake{Param: "fields", Message: "a manifest's field takes no key", Suggestion: fmt.Sprintf("in JSON Lines, write from: %s.%s", field.From[0], field.Key)}
		}
		if field.Kind == tensor.TensorKind && !field.isNumber() && !field.isLabelList() && !field.isMultiHot() {
			return &Mistake{Param: "fields", Message: fmt.Sprintf("a manifest cannot give %s as %s", field.Name, field.field()),
				Suggestion: "a number is int64 or float32; several labels are {dtype: int64, shape: -1}, or {dtype: float32, shape: CLASSES} for ones and zeros"}
		}
	}
	return nil
}

func (f *fieldSpec) isNumber() bool {
	return len(f.Shape) == 0 && (f.DType == tensor.Int64 || f.DType == tensor.Float32)
}

func (f *fieldSpec) isLabelList() bool {
	return f.DType == tensor.Int64 && slices.Equal(f.Shape, []int{tensor.Varies})
}

func (f *fieldSpec) isMultiHot() bool {
	return f.DType == tensor.Float32 && len(f.Shape) == 1 && f.Shape[0] > 0
}

func (o *manifestParams) openManifest(ctx context.Context, list, root string, format manifest.Format) (contract.Dataset, error) {
	classes, err := o.givenClasses(ctx)
	if err != nil {
		return nil, err
	}
	name, bindings := storage.Redact(list), make([]manifest.Binding, len(o.Declared))
	keys := make([]files.Keys, len(o.Declared))
	for i := range o.Declared {
		bindings[i] = manifest.Binding{Names: o.Declared[i].From, Into: o.newColumn(&o.Declared[i], &keys[i], classes)}
	}
	err = files.Stream(ctx, list, func(text io.Reader, size int64) error {
		keys[0].Reserve(size)
		return blameFile(name+":", manifest.Read(text, manifest.Options{Format: format, Header: o.Header, Unquoted: !o.Quoted}, bindings))
	})
	if err != nil {
		return nil, err
	}
	if keys[0].Len() == 0 {
		return nil, fault.Errorf(fault.SourceUnavailable, "%s lists no files", name)
	}
	b := &bundle{byField: map[int]*files.Index{}, readers: make([]fieldReader, len(bindings))}
	for i, binding := range bindings {
		switch column := binding.Into.(type) {
		case manifest.Paths:
			b.byField[i] = keys[i].Index(list, root)
			b.readers[i] = b.addFiles(b.byField[i])
		case *manifest.Labels:
			if b.readers[i], err = b.addLabels(&o.Declared[i], column); err != nil {
				return nil, blameFile(name+":", err)
			}
		default:
			b.readers[i] = columnReader(column)
		}
		b.held += binding.Into.Memory()
	}
	return readingAhead(b, b.files...), nil
}

func (o *manifestParams) newColumn(field *fieldSpec, keys *files.Keys, classes []string) manifest.Column {
	switch {
	case field.Kind == tensor.BytesKind:
		return manifest.Paths{Add: keys.Add}
	case field.Kind == tensor.TextKind:
		return new(manifest.Texts)
	case field.isLabel() || !field.isNumber():
		labels := &manifest.Labels{Several: !field.isLabel(), Separator: o.Separator}
		if field.Name == "label" {
			labels.Classes = classes
		}
		if field.isMultiHot() {
			labels.Width = field.Shape[0]
		}
		return labels
	case field.DType == tensor.Int64:
		return new(manifest.Integers)
	}
	return &manifest.Numbers{DecimalComma: o.DecimalComma}
}

func columnReader(column manifest.Column) fieldReader {
	return func(index int, into *Array) error {
		switch column := column.(type) {
		case *manifest.Texts:
			into.Data = append(into.Data[:0], column.At(index)...)
		case *manifest.Integers:
			return putInteger(into, column.Values[index])
		case *manifest.Numbers:
			into.Reset(tensor.Float32)
			Elements[float32](into)[0] = column.Values[index]
		}
		return nil
	}
}

// addLabels returns the reader of a column of labels. The field named label also gives the dataset its classes.
func (b *bundle) addLabels(field *fieldSpec, column *manifest.Labels) (fieldReader, error) {
	err := column.Resolve()
	if field.Name == "label" {
		b.classes, b.label = column.Classes, column.Rarest
	}
	return func(index int, into *Array) error {
		switch labels := column.At(index); {
		case field.isLabel():
			return putInteger(into, int64(labels[0]))
		case field.isLabelList():
			into.Reset(tensor.Int64, len(labels))
			for i, label := range labels {
				Elements[int64](into)[i] = int64(label)
			}
		default:
			into.Reset(tensor.Float32, column.Width)
			clear(into.Data)
			for _, label := range labels {
				Elements[float32](into)[label] = 1
			}
		}
		return nil
	}, err
}
