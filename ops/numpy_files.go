package ops

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/files"
	"github.com/stoker-ml/stoker/internal/mapped"
	"github.com/stoker-ml/stoker/internal/npy"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// openFiles opens a dataset of one file for each field of each sample.
func (o *numpy) openFiles(ctx context.Context, found files.Matches, classes []string) (contract.Dataset, error) {
	b := &bundle{classes: classes}
	for i, paths := range found.Paths {
		var keys files.Keys
		for _, path := range paths {
			keys.Add(path)
		}
		index := keys.Index(string(o.Root), string(o.Root))
		b.readers = append(b.readers, o.Declared[i].decoding(b.addFiles(index), index))
	}
	var err error
	if o.labelsByFolder() {
		err = labelByFolder(b, found)
	} else if o.label() >= 0 {
		err = labelByField(ctx, b, o.label())
	}
	if err != nil {
		return nil, err
	}
	return readingAhead(arrayFiles{b, o.Declared}, b.files...), nil
}

// arrayFiles is a bundle whose first fields are the declared arrays.
type arrayFiles struct {
	*bundle
	declared []arrayField
}

// minLent is the size from which mapping a whole file costs no more than reading it.
const minLent = 1 << 20

// Lend leaves any fault in a file for Read to report.
func (d arrayFiles) Lend(index, field int, into *Array) io.Closer {
	if field >= len(d.declared) || d.files[field].LearnSize(index) < minLent {
		return nil
	}
	file, err := mapped.Open(d.files[field].Path(index))
	if err != nil {
		return nil
	}
	var stored npy.Array
	declared := &d.declared[field]
	if mapped.Survives(func() { stored, err = npy.Parse(file.Bytes) }) && err == nil && file.Len() <= files.MaxFileSize &&
		stored.Type == npy.TypeOf(declared.DType) && stored.Kind != 'b' && !stored.Fortran && tensor.Shape(declared.Shape).Admits(stored.Shape) {
		*into = Array{DType: declared.DType, Shape: stored.Shape, Data: stored.Data}
		return file
	}
	_ = file.Close() // it was only read
	return nil
}

var spareArrays = sync.Pool{New: func() any { return new(Array) }}

// decoding turns a reader of files into one of their arrays.
func (f *arrayField) decoding(read fieldReader, list *files.Index) fieldReader {
	return func(index int, into *Array) error {
		err := read(index, into)
		if err == nil {
			err = f.decodeInPlace(into)
		}
		if bad, isBad := errors.AsType[*fault.SampleError](err); isBad {
			return bad.Class.Errorf("%s, in %s: %s", f.Name, list.Key(index), bad.Detail)
		}
		return err
	}
}

// decodeInPlace spares a large volume a second buffer.
func (f *arrayField) decodeInPlace(array *Array) error {
	stored, err := npy.Parse(array.Data)
	if err != nil {
		return err
	}
	if f.DType.Size() > stored.Size {
		spare := spareArrays.Get().(*Array)
		defer spareArrays.Put(spare)
		spare.Data = append(spare.Data[:0], stored.Data...)
		stored.Data = spare.Data
	}
	return f.convert(stored, array)
}

// labelByFolder takes the folder that a sample's name begins with for its class. If no name has one, there is one class.
func labelByFolder(b *bundle, found files.Matches) error {
	const none = -1
	labels := make([]int32, len(found.Names))
	if !slices.ContainsFunc(found.Names, func(name string) bool { return strings.Contains(name, "/") }) {
		found.Names, found.Folders = slices.Repeat([]string{"./"}, len(labels)), []string{"."}
	}
	if b.classes == nil {
		b.classes = found.Folders
	}
	numbers := labelsOf(b.classes)
	for i, name := range found.Names {
		class, _, inFolder := strings.Cut(name, "/")
		switch label, listed := numbers[class]; {
		case !inFolder:
			labels[i] = none
		case !listed:
			return unlistedFolder(class, b.Location(), b.classes)
		default:
			labels[i] = int32(label)
		}
	}
	b.held, b.label = int64(4*len(labels)), func(index int) int { return int(labels[index]) }
	b.readers = append(b.readers, func(index int, into *Array) error {
		if labels[index] == none {
			return BadSample("it lies outside the class folders, and so has no label")
		}
		return putInteger(into, int64(labels[index]))
	})
	return nil
}

// labelByField reads every sample's label. A bad one is 0 here, and is reported when its turn comes.
func labelByField(ctx context.Context, b *bundle, field int) error {
	labels := make([]int, b.Len())
	b.held, b.label = int64(8*len(labels)), func(index int) int { return labels[index] }
	return files.Sweep(ctx, len(labels), func(_ context.Context, i int, label *Array) error {
		if err := b.Read(i, field, label); err == nil {
			labels[i] = int(Elements[int64](label)[0])
		} else if !errors.As(err, new(*fault.SampleError)) {
			return err
		}
		return nil
	})
}
