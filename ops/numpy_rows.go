package ops

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/files"
	"github.com/stoker-ml/stoker/internal/mapped"
	"github.com/stoker-ml/stoker/internal/npy"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// rowDataset is the rows of .npy files. Its arrays are the first field's shards, then the second's, and so on.
type rowDataset struct {
	mappedDataset
	fields arrayFields
	// shapes has a sample's shape for each of the arrays.
	shapes  []tensor.Shape
	label   int
	classes []string
}

func (o *numpy) openRows(ctx context.Context, found files.Matches, classes []string) (contract.Dataset, error) {
	d := &rowDataset{mappedDataset: mappedDataset{location: string(o.Root)}, fields: o.Declared, label: o.label(), classes: classes}
	if err := d.open(ctx, found.Paths); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *rowDataset) open(ctx context.Context, names [][]string) error {
	paths := slices.Concat(names...)
	for i := range paths {
		paths[i] = filepath.Join(d.location, paths[i])
	}
	if err := d.mapAll(ctx, paths, describeRows); err != nil {
		return err
	}
	shards := len(names[0])
	for i, array := range d.arrays {
		shape, err := d.fields[i/shards].fit(array.Header.Type, array.Header.Shape[1:])
		if err != nil {
			return refuseFile(array.Path, err)
		}
		if first := d.arrays[i%shards]; array.Rows() != first.Rows() {
			return fault.Errorf(fault.InvalidPipeline, "%s has %d rows, but its pair %s has %d", array.Path, array.Rows(), first.Path, first.Rows())
		}
		if d.shapes = append(d.shapes, shape); i < shards {
			d.addShard(names[0][i], array.Rows())
		}
	}
	if d.Len() == 0 {
		return fault.Errorf(fault.SourceUnavailable, "%s has no rows", paths[0])
	}
	return nil
}

func describeRows(file *mapped.Array, head []byte) (err error) {
	if file.Header, file.Start, err = npy.ParseHeader(head, file.Len()); err != nil {
		return err
	}
	// Rows of no bytes could be any number, whatever the file's size.
	if shape := file.Header.Shape; len(shape) == 0 || slices.Contains(shape[1:], 0) {
		return fault.Unsupported.Errorf("its shape is %v, which has no rows of numbers", shape)
	}
	return nil
}

func (d *rowDataset) Key(index int) string { return d.keyAt(d.locate(index)) }
func (d *rowDataset) Classes() []string    { return d.classes }

// Label is 0 where there is none to be had. Reading the field reports why.
func (d *rowDataset) Label(index int) int {
	label := spareArrays.Get().(*Array)
	defer spareArrays.Put(label)
	if d.label < 0 || d.Read(index, d.label, label) != nil {
		return 0
	}
	return int(Elements[int64](label)[0])
}

func (d *rowDataset) Read(index, field int, into *Array) error {
	shard, row := d.locate(index)
	at := field*len(d.names) + shard
	into.Reset(d.fields[field].DType, d.shapes[at]...)
	return explainConversion(d.arrays[at].Read(into.Data, into.DType, row), d.arrays[at].Header.Type, into.Shape)
}

func (d *rowDataset) Summarize(index int) (samples int, labels uint64) {
	samples, _ = d.mappedDataset.Summarize(index)
	if d.label < 0 {
		return samples, 0
	}
	shard, first := d.locate(index)
	hash, run := xxh3.New(), make([]int64, min(samples, 1<<12))
	for done := 0; done < samples; done += len(run) {
		run = run[:min(len(run), samples-done)]
		_ = d.arrays[d.label*len(d.names)+shard].Read(tensor.Bytes(run), tensor.Int64, first+done) // a bad label is reported when its sample is read
		_, _ = hash.Write(tensor.Bytes(run))                                                       // hashes do not fail
	}
	return samples, hash.Sum64()
}
