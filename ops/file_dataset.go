package ops

import (
	"context"
	"slices"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/files"
	"github.com/stoker-ml/stoker/internal/tensor"
)

var fileFields = []contract.NamedField{
	{Name: "data", Field: Field{Kind: tensor.BytesKind}},
	{Name: "label", Field: Field{Kind: tensor.TensorKind, DType: tensor.Int64, Shape: tensor.Shape{}}},
}

// fileDataset is a dataset of one labelled file for each sample.
type fileDataset struct {
	*files.Index
	classes []string
}

func (d fileDataset) Classes() []string { return d.classes }

func (d fileDataset) Length(index, _ int) (float64, bool) { return d.Duration(index) }

func (d fileDataset) Read(index, field int, into *Array) (err error) {
	if fileFields[field].Kind == tensor.BytesKind {
		into.Data, err = d.ReadFile(index, into.Data)
		return err
	}
	return putInteger(into, int64(d.Label(index)))
}

// readingAhead makes a dataset a Fetcher if any of its indexes, which number samples as it does, has remote files.
func readingAhead(dataset contract.Dataset, indexes ...*files.Index) contract.Dataset {
	if !slices.ContainsFunc(indexes, (*files.Index).Remote) {
		return dataset
	}
	return remoteDataset{dataset, indexes}
}

type remoteDataset struct {
	contract.Dataset
	indexes []*files.Index
}

func (d remoteDataset) Fetch(ctx context.Context, indices []int) (release func(), err error) {
	return files.Fetch(ctx, indices, d.indexes...)
}
