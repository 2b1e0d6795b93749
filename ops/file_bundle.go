package ops

import (
	"github.com/stoker-ml/stoker/internal/files"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// bundle is a dataset whose samples each have one or more files, and other fields that are held in memory.
type bundle struct {
	// Index is the first of files, whose paths are the keys.
	*files.Index
	files   []*files.Index
	readers []fieldReader
	// byField has the files of each field of a manifest that names some.
	byField map[int]*files.Index
	label   func(index int) int
	classes []string
	// held is the memory of the other fields.
	held int64
}

type fieldReader func(index int, into *Array) error

// addFiles returns the reader of a field that holds the files' bytes.
func (b *bundle) addFiles(list *files.Index) fieldReader {
	b.files = append(b.files, list)
	b.Index = b.files[0]
	return func(index int, into *Array) (err error) {
		into.Data, err = list.ReadFile(index, into.Data)
		return err
	}
}

func (b *bundle) Read(index, field int, into *Array) error { return b.readers[field](index, into) }

func (b *bundle) Length(index, field int) (float64, bool) {
	if list := b.byField[field]; list != nil {
		return list.Duration(index)
	}
	return 0, false
}

func (b *bundle) Classes() []string { return b.classes }

func (b *bundle) Label(index int) int {
	if b.label == nil {
		return 0
	}
	return b.label(index)
}

func (b *bundle) Cost(index int) (bytes int64) {
	for _, list := range b.files {
		bytes += list.Cost(index)
	}
	return bytes
}

func (b *bundle) Memory() int64 {
	bytes := b.held
	for _, list := range b.files {
		bytes += list.Memory()
	}
	return bytes
}

func putInteger(into *Array, value int64) error {
	into.Reset(tensor.Int64)
	Elements[int64](into)[0] = value
	return nil
}
