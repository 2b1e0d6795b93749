package ops

import (
	"context"
	"log/slog"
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
	Field
}

// Dataset is an open source. Its methods are called from many workers at once.
// One that is also an io.Closer is closed with its loader.
type Dataset interface {
	Len() int
	// Key names a sample in a way that survives moving the dataset.
	Key(index int) string
	// Read fills an array with one field, numbered as in Fields.
	Read(index, field int, into *Array) error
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

// IndexWriter is a Dataset that can store its index where the pipeline says. A scan asks it to.
type IndexWriter interface {
	WriteIndex() error
}
