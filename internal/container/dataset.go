package container

import (
	"context"
	"errors"
	"log/slog"
	"sort"
	"strings"

	"github.com/stoker-ml/stoker/internal/diag"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/storage"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// Dataset is a list of indexed shards. Its methods may be called from many goroutines at once.
type Dataset struct {
	config  Config
	log     *slog.Logger
	shards  []*shard
	samples int
	// cache is nil if every shard is read directly.
	cache  *cache
	blocks []block

	label         *Field
	classes       []string
	classByName   map[string]int
	indexOutdated bool

	// life ends with Close, and with it every read.
	life context.Context
	end  context.CancelFunc
}

// Len is the number of samples.
func (d *Dataset) Len() int { return d.samples }

func (d *Dataset) find(index int) (s *shard, row int) {
	s = d.shards[sort.Search(len(d.shards), func(i int) bool { return d.shards[i].first > index })-1]
	return s, index - s.first
}

// Key is a tar sample's own key, or else the shard's name and the sample's number in it.
func (d *Dataset) Key(index int) string {
	s, row := d.find(index)
	return s.key(row)
}

// Label is a sample's class, or -1 if it has none.
func (d *Dataset) Label(index int) int {
	class, _ := d.class(d.find(index))
	return class
}

func (d *Dataset) class(s *shard, row int) (class int, known bool) {
	if row >= len(s.Labels) || s.Labels[row] == noLabel {
		return -1, false
	}
	if class = int(s.Labels[row]); class > noLabel {
		return class, true
	}
	if class, known = d.classByName[s.LabelNames[firstNamed-class]]; !known {
		return -1, false
	}
	return class, true
}

// Classes names the labels, if they have names.
func (d *Dataset) Classes() []string { return d.classes }

// Cost is a sample's size in bytes, or its row group's average.
func (d *Dataset) Cost(index int) (bytes int64) {
	s, row := d.find(index)
	switch {
	case row >= s.Samples:
		return 1
	case s.Groups != nil:
		group := s.Groups[s.strandOf(s.chunkAt(int64(row)))]
		return group.Bytes/int64(group.Rows) + 1
	}
	from, to := s.members(row)
	for _, size := range s.Sizes[from:to] {
		bytes += int64(size)
	}
	return bytes
}

// Length is a sample's size in bytes, which stands in for its duration. Parquet does not tell it.
func (d *Dataset) Length(index, _ int) (length float64, known bool) {
	s, _ := d.find(index)
	return float64(d.Cost(index)), s.Groups == nil
}

// Location identifies the data on this host.
func (d *Dataset) Location() string {
	patterns := make([]string, len(d.config.Files))
	for i, pattern := range d.config.Files {
		patterns[i] = storage.Redact(pattern)
	}
	return strings.Join(patterns, ", ")
}

// Memory is the number of bytes that the indexes hold, and that open blocks may.
func (d *Dataset) Memory() (bytes int64) {
	const perShard, perStrand = 1 << 10, 96
	for _, s := range d.shards {
		bytes += s.memory() + perShard + int64(8*len(s.cuts)+perStrand*len(s.strands))
	}
	if d.cache != nil {
		bytes += d.cache.limits.memory
	}
	return bytes
}

// Read fills an array with one field of a sample.
func (d *Dataset) Read(index, field int, into *tensor.Array) error {
	s, row := d.find(index)
	if row >= s.Samples {
		return fault.Corrupt.Errorf("%s: %s", s, s.Damage)
	}
	err := d.read(s, row, field, into)
	if err == nil {
		return nil
	}
	if bad, isBad := errors.AsType[*fault.SampleError](err); isBad {
		return bad.Class.Errorf("%s, %s: %s: %s", s, d.config.Format.locate(s, row), d.config.Fields[field].Name, bad.Detail)
	}
	return err
}

func (d *Dataset) read(s *shard, row, field int, into *tensor.Array) error {
	if field == d.config.Label && row < len(s.Labels) && s.Labels[row] != noLabel {
		class, known := d.class(s, row)
		if !known {
			name := s.LabelNames[firstNamed-s.Labels[row]]
			if d.classes == nil {
				return fault.Corrupt.Errorf("%q is not a number, as other labels are", name)
			}
			return fault.Corrupt.Errorf("%q is not one of the classes; %s", name, diag.Suggest(name, d.classes))
		}
		into.Reset(tensor.Int64)
		tensor.View[int64](into.Data)[0] = int64(class)
		return nil
	}
	v, err := d.config.Format.read(d, s, row, field, &into.Data)
	if err != nil {
		return err
	}
	return d.config.Fields[field].convert(v, into)
}

// Close stops all reading and closes the files.
func (d *Dataset) Close() error {
	if d.end(); d.cache != nil {
		d.cache.close()
	}
	openShards().close(d.shards)
	return nil
}
