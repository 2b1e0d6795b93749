package ops

import (
	"context"
	"log/slog"
	"slices"

	"github.com/stoker-ml/stoker/internal/container"
	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/params"
)

// containerSource is the parameters that the sources of packed samples share.
type containerSource struct {
	Files         []params.Path `param:"files" required:"true" doc:"the shards: paths or URLs, with wildcards or ranges such as {000..127}"`
	Declared      fieldList     `param:"fields" decides:"true" accepts:"a mapping from each field's name to where it is stored, or to from, kind, key, dtype and shape" doc:"what each sample has; by default an image's bytes as data, and label"`
	Index         params.Path   `param:"index" doc:"a file that stoker scan writes, and that saves every host its first pass over the shards"`
	Interleave    int           `param:"interleave" default:"auto" min:"1" max:"4096" doc:"how many blocks a shuffle reads side by side, where data is compressed, remote or Parquet"`
	ShuffleBuffer params.Bytes  `param:"shuffle_buffer" default:"32MiB" doc:"how much of those blocks is shuffled at a time"`
	classList
}

// imageAndLabel is a format's default fields.
func imageAndLabel(image, label []string) fieldList {
	fields := fieldList{{Name: "data", From: image}, {Name: "label", From: label}}
	for i := range fields {
		_ = fields[i].Check() // it only fills in defaults here
	}
	return fields
}

func (o *containerSource) Check() error {
	if len(o.Files) == 0 {
		return &Mistake{Param: "files", Message: "files is empty", Suggestion: "name the shards, such as train-*"}
	}
	return o.classList.Check()
}

func (o *containerSource) fieldsOr(defaults fieldList) fieldList {
	if o.Declared == nil {
		return defaults
	}
	return o.Declared
}

func (o *containerSource) open(ctx context.Context, log *slog.Logger, format container.Format, defaults fieldList) (contract.Dataset, error) {
	classes, err := o.givenClasses(ctx)
	if err != nil {
		return nil, err
	}
	fields := o.fieldsOr(defaults)
	config := container.Config{
		Format: format, Label: slices.IndexFunc(fields, func(field fieldSpec) bool { return field.isLabel() }),
		Classes: classes, Index: string(o.Index), Lanes: o.Interleave, ShuffleBuffer: int64(o.ShuffleBuffer),
	}
	for _, pattern := range o.Files {
		config.Files = append(config.Files, string(pattern))
	}
	for _, field := range fields {
		config.Fields = append(config.Fields, container.Field(field))
	}
	dataset, err := container.Open(ctx, config, log)
	if err != nil {
		return nil, err
	}
	if chunked, isChunked := dataset.Chunked(); isChunked {
		return chunked, nil
	}
	return dataset, nil
}
