package ops

import (
	"cmp"
	"context"
	"log/slog"
	"path"
	"strings"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/files"
	"github.com/stoker-ml/stoker/internal/manifest"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/storage"
)

func init() {
	Register[fileList](Spec{
		Name: "file_list",
		Doc:  "Reads the files named in a list: a path and a label on each line, as DALI and Caffe write it, or a manifest in CSV, TSV or JSON Lines.",
	})
}

type fileList struct {
	Files  params.Path     `param:"files" required:"true" doc:"the list"`
	Root   params.Path     `param:"root" doc:"where the list's relative paths start; by default its own folder"`
	Format manifest.Format `param:"format" default:"auto" enum:"auto,list,csv,tsv,jsonl" doc:"auto goes by the file's suffix, and takes any other for a list"`
	manifestParams
}

const plainList = "list"

var formatsBySuffix = map[string]manifest.Format{
	".csv": manifest.CSV, ".tsv": manifest.TSV, ".tab": manifest.TSV,
	".jsonl": manifest.JSONL, ".ndjson": manifest.JSONL, ".json": manifest.JSONL,
}

func (o *fileList) Check() error {
	if o.Format == "auto" {
		o.Format = cmp.Or(formatsBySuffix[strings.ToLower(path.Ext(storage.Redact(string(o.Files))))], plainList)
	}
	if o.Format != plainList {
		return o.checkFields()
	}
	if changed := params.Changed(&o.manifestParams); len(changed) > 0 {
		name, _, _ := strings.Cut(changed[0], "=")
		return &Mistake{Param: name, Message: "a plain list has only paths and numbers, and takes no " + name, Suggestion: "if it is a table, set format to csv, tsv or jsonl"}
	}
	return nil
}

func (o *fileList) Fields() []contract.NamedField {
	if o.Declared == nil {
		return fileFields
	}
	return o.Declared.named()
}

func (o *fileList) Open(ctx context.Context, _ *slog.Logger) (contract.Dataset, error) {
	list := string(o.Files)
	root := cmp.Or(string(o.Root), storage.Dir(list))
	if o.Format != plainList {
		return o.openManifest(ctx, list, root, o.Format)
	}
	index, err := files.IndexList(ctx, list, root)
	if err != nil {
		return nil, err
	}
	return readingAhead(fileDataset{Index: index}, index), nil
}
