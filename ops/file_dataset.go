package ops

import (
	"github.com/stoker-ml/stoker/internal/files"
	"github.com/stoker-ml/stoker/internal/tensor"
)

var fileFields = []NamedField{
	{"data", Field{Kind: tensor.BytesKind}},
	{"label", Field{Kind: tensor.TensorKind, DType: tensor.Int64, Shape: tensor.Shape{}}},
}

// fileDataset is a dataset of one labelled file for each sample.
type fileDataset struct {
	*files.Index
	classes []string
}

func (d fileDataset) Classes() []string { return d.classes }

func (d fileDataset) Read(index, field int, into *Array) (err error) {
	if fileFields[field].Kind == tensor.BytesKind {
		into.Data, err = d.ReadFile(index, into.Data)
		return err
	}
	into.Reset(tensor.Int64)
	Elements[int64](into)[0] = int64(d.Label(index))
	return nil
}
