// Package container reads datasets that pack many samples into each file: tar, TFRecord and Parquet.
//
// A first pass indexes each shard. Local uncompressed shards are then read sample by sample, in any order.
// All others are read in chunks through a cache, in an order that package order keeps to a few blocks at a time.
package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/storage"
)

// Config is what a pipeline says about a dataset.
type Config struct {
	Format Format
	Files  []string
	Fields []Field
	// Label is the number of the field that holds the class, or -1.
	Label   int
	Classes []string
	// Index is the location of a portable index file, if any.
	Index string
	// Lanes is how many blocks a shuffle interleaves, or 0 to let the data decide.
	Lanes int
	// ShuffleBuffer is the size of all lanes' windows together.
	ShuffleBuffer int64
}

// Format is Tar, TFRecord or Parquet. Each dataset needs one of its own.
type Format interface {
	name() string
	// scan fills a shard's index. What it has found still counts if it returns a bad sample's error.
	scan(ctx context.Context, d *Dataset, s *shard) error
	// read returns one field of a sample, in buffer if it fits there. Buffer may grow.
	read(d *Dataset, s *shard, row, field int, buffer *[]byte) (value, error)
	// locate says where a sample is in its shard.
	locate(s *shard, row int) string
	chunker
}

const (
	// parallelScans is how many shards are indexed at once.
	parallelScans = 8
	// quietBytes is the most that a first pass reads without announcing itself.
	quietBytes = 256 << 20
)

func invalid(format string, args ...any) error {
	return fault.Errorf(fault.InvalidPipeline, format, args...)
}

// Open finds and indexes the shards. Ctx bounds only that.
func Open(ctx context.Context, config Config, log *slog.Logger) (*Dataset, error) {
	entries, err := storage.Expand(ctx, config.Files)
	if err != nil {
		return nil, err
	}
	d := &Dataset{config: config, log: log}
	d.life, d.end = context.WithCancel(context.Background())
	if config.Label >= 0 {
		d.label = &config.Fields[config.Label]
	}
	for i, name := range shardNames(entries) {
		d.shards = append(d.shards, &shard{entry: entries[i], name: name})
	}
	if err = d.index(ctx); err == nil {
		err = d.count()
	}
	if err == nil {
		err = d.nameClasses()
	}
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	if slices.ContainsFunc(d.shards, func(s *shard) bool { return !s.direct() }) {
		d.cutIntoChunks()
	}
	return d, nil
}

// shardNames returns the fewest last parts of the locations that tell them apart. They survive moving the dataset.
func shardNames(entries []storage.Entry) []string {
	for parts := 1; ; parts++ {
		names, owners, distinct := make([]string, len(entries)), map[string]string{}, true
		for i, entry := range entries {
			location := filepath.ToSlash(storage.Redact(entry.Location))
			path := strings.Split(location, "/")
			names[i] = strings.Join(path[max(len(path)-parts, 0):], "/")
			owner, taken := owners[names[i]]
			owners[names[i]], distinct = location, distinct && (!taken || owner == location)
		}
		if distinct {
			return names
		}
	}
}

// index gives every shard an index: from the pipeline's file, from the cache, or by reading it.
func (d *Dataset) index(ctx context.Context) error {
	if d.config.Index != "" {
		file, err := storage.ReadAll(ctx, d.config.Index, maxIndexFile)
		if err == nil {
			err = d.adoptPortable(file)
		}
		if err == nil || ctx.Err() != nil {
			return fault.Interruption(ctx)
		}
		d.indexOutdated = true
		d.log.Warn("the index does not cover the data; stoker scan writes it", "index", storage.Redact(d.config.Index), "because", err.Error())
	}
	d.adoptCached()
	unknown := slices.DeleteFunc(slices.Clone(d.shards), func(s *shard) bool { return s.index != nil })
	if len(unknown) == 0 {
		return nil
	}
	d.announce(unknown)
	if err := d.scanAll(ctx, unknown); err != nil {
		return err
	}
	d.storeCached()
	return nil
}

func (d *Dataset) announce(unknown []*shard) {
	var bytes int64
	for _, s := range unknown {
		bytes += s.entry.Size
	}
	if bytes <= quietBytes && !slices.ContainsFunc(unknown, (*shard).remote) {
		return
	}
	cost := "up to " + humanize.IBytes(uint64(bytes))
	if _, isParquet := d.config.Format.(*parquetFormat); isParquet {
		cost = "their footers and labels"
	}
	d.log.Info("indexing the data, once on this host; an index file from stoker scan saves this", "shards", len(unknown), "reads", cost)
}

func (d *Dataset) scanAll(ctx context.Context, shards []*shard) error {
	var mutex sync.Mutex
	done := 0
	// The command line draws a bar from debug records that have these two attributes.
	report := func(more int) {
		mutex.Lock()
		defer mutex.Unlock()
		done += more
		d.log.Debug("index", "done", done, "total", len(shards))
	}
	report(0)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelScans)
	for _, s := range shards {
		group.Go(func() error {
			defer report(1)
			return d.scanOne(ctx, s)
		})
	}
	return group.Wait()
}

func (d *Dataset) scanOne(ctx context.Context, s *shard) error {
	if err := fault.Interruption(ctx); err != nil {
		return err
	}
	s.index = &index{Name: s.name, Size: s.entry.Size, Version: s.entry.Version}
	err := d.config.Format.scan(ctx, d, s)
	if damage, isDamage := errors.AsType[*fault.SampleError](err); isDamage {
		s.Damage, err = damage.Detail, nil
	}
	s.trim()
	return err
}

// count numbers the samples.
func (d *Dataset) count() error {
	intact, firstDamage := 0, ""
	for _, s := range d.shards {
		s.first = d.samples
		d.samples, intact = d.samples+s.len(), intact+s.Samples
		if s.Damage != "" {
			d.log.Warn("a shard is damaged, which counts as one bad sample", "shard", s.String(), "because", s.Damage)
			firstDamage = cmp.Or(firstDamage, fmt.Sprintf("%s: %s", s, s.Damage))
		}
	}
	switch {
	case intact > 0:
		return nil
	case firstDamage != "":
		return fault.Errorf(fault.BadSample, "no sample can be read as %s: %s", d.config.Format.name(), firstDamage)
	}
	return invalid("there are no samples in %s", d.Location())
}

// nameClasses takes the class names from the pipeline, from the shards' metadata, or from labels that are all text.
func (d *Dataset) nameClasses() error {
	d.classes = d.config.Classes
	found, numbered := map[string]bool{}, false
	for _, s := range d.shards {
		if d.classes == nil {
			d.classes = s.Classes
		} else if d.config.Classes == nil && s.Classes != nil && !slices.Equal(s.Classes, d.classes) {
			return invalid("%s names its classes %s, but an earlier shard names them %s; give classes if their numbers do agree", s, listed(s.Classes), listed(d.classes))
		}
		for _, name := range s.LabelNames {
			found[name] = true
		}
		numbered = numbered || slices.ContainsFunc(s.Labels, func(label int32) bool { return label >= 0 })
	}
	if d.classes == nil && !numbered {
		d.classes = slices.Sorted(maps.Keys(found))
	}
	d.classByName = make(map[string]int, len(d.classes))
	for class, name := range d.classes {
		d.classByName[name] = class
	}
	return nil
}
