package ops

import (
	"cmp"
	"context"
	"log/slog"
	"path/filepath"

	"github.com/stoker-ml/stoker/internal/files"
	"github.com/stoker-ml/stoker/internal/params"
)

func init() {
	Register[fileList](Spec{
		Name: "file_list",
		Doc:  "Reads the files named in a list, as DALI and Caffe write it: a path and a label on each line.",
	})
}

type fileList struct {
	Files params.Path `param:"files" required:"true" doc:"the list"`
	Root  params.Path `param:"root" doc:"where the list's relative paths start; by default its own folder"`
}

func (*fileList) Fields() []NamedField { return fileFields }

func (o *fileList) Open(context.Context, *slog.Logger) (Dataset, error) {
	index, err := files.IndexList(string(o.Files), cmp.Or(string(o.Root), filepath.Dir(string(o.Files))))
	return fileDataset{Index: index}, err
}
