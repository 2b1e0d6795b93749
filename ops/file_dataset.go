package ops

import (
	"encoding/binary"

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

func (d fileDataset) Read(index, field int, buffer []byte) ([]byte, error) {
	if fileFields[field].Kind == tensor.BytesKind {
		return d.ReadFile(index, buffer)
	}
	return binary.NativeEndian.AppendUint64(buffer[:0], uint64(d.Label(index))), nil
}
