package contract

import (
	"context"
	"io"
	"log/slog"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/order"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// Source is where a pipeline's samples come from.
type Source interface {
	// Fields names what each sample has, without reading data.
	Fields() []NamedField
	Open(ctx context.Context, log *slog.Logger) (Dataset, error)
}

// NamedField is one field of a source.
type NamedField struct {
	Name string
	tensor.Field
}

// IsLabel reports whether this is the field that gives each sample's class.
func (f NamedField) IsLabel() bool {
	return f.Name == "label" && f.DType == tensor.Int64 && len(f.Shape) == 0
}

// Dataset is an open source. Its methods are called from many workers at once.
// One that is also an io.Closer is closed with its loader.
type Dataset interface {
	Len() int
	// Key names a sample in a way that survives moving the dataset.
	Key(index int) string
	// Read fills an array with one field, numbered as in Fields.
	Read(index, field int, into *tensor.Array) error
	// Label is the sample's class.
	Label(index int) int
	// Classes names the labels, if they have names.
	Classes() []string
	// Cost is the sample's size in bytes, or 0 while that is unknown. Large samples are started first.
	Cost(index int) int64
	// Location identifies the data on this host, and so its stored indexes.
	Location() string
	// Memory is the number of bytes that the dataset's own index and buffers hold.
	Memory() int64
}

// Fetcher is a Dataset whose reads are slow enough to be made ahead of the workers.
type Fetcher interface {
	// Fetch is called for several batches at once, each on a goroutine of its own, within a share of memory_limit
	// that is counted by Cost. Until release is called, Read of those samples does not wait. A Read that was not
	// fetched still works. An error ends the run, so a bad sample is left for Read to report.
	Fetch(ctx context.Context, indices []int) (release func(), err error)
}

// Measurer is a Dataset that can tell how long the file in a field is without reading it all, in a unit of its choice.
type Measurer interface {
	Length(index, field int) (length float64, known bool)
}

// Lender is a Dataset that can map a large array in place of reading it, so that a crop touches only its own pages.
type Lender interface {
	// Lend points an array at memory that must not be written, and may fault. It returns nil where Read is better.
	Lend(index, field int, into *tensor.Array) io.Closer
}

// IndexWriter is a Dataset that can store its index where the pipeline says. A scan asks it to.
type IndexWriter interface {
	WriteIndex() error
}

// Summarizer is a Dataset whose samples are too many, or whose labels too slow, to be fingerprinted one by one.
type Summarizer interface {
	// Summarize gives the number of samples, from index on, whose keys follow from the first one's, and a hash of their labels.
	// With no samples, the one at index is fingerprinted as usual.
	Summarize(index int) (samples int, labels uint64)
}

// Joiner is a Source made of others. The parser reads its Parts, and passes them to Join.
type Joiner interface {
	Parts() []*yaml.Node
	// Join checks that the parts fit together. With an error it returns the place of the part to blame.
	Join(parts []Part) (int, error)
}

// Part is a source in a mix, with the keys that it takes there.
type Part struct {
	Name     string  `param:"name" doc:"begins the source's keys; by default its place in the list"`
	Weight   float64 `param:"weight" above:"0" max:"1e15" doc:"the source's share of an epoch, relative to the others'"`
	Source   Source
	Sampling order.Sampling
}
