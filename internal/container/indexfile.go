package container

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/xxh3"

	"github.com/stoker-ml/stoker/internal/atomicfile"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/storage"
)

// An index file is a line with its version, and then a Zstandard stream with a checksum.
// That holds, in Go's gob encoding, the signature and then one index for each shard.
const (
	indexVersion = 1
	versionLine  = "stoker index %d\n"
	maxIndexFile = 16 << 30
)

// signature spells the settings that an index depends on.
func (d *Dataset) signature() string {
	signature := d.config.Format.name()
	if d.label != nil {
		signature += fmt.Sprintf(" label=%v:%s", d.label.From, d.label.Key)
	}
	if _, isParquet := d.config.Format.(*parquetFormat); isParquet {
		for _, field := range d.config.Fields {
			signature += fmt.Sprint(" ", field.From)
		}
	}
	return signature
}

func (d *Dataset) cachePath() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "stoker", fmt.Sprintf("%016x.index", xxh3.HashString(d.signature()+d.Location()))), err
}

// decodeIndexes returns the indexes in a file by their shards' names.
func (d *Dataset) decodeIndexes(file []byte) (map[string]*index, error) {
	var version int
	content := bytes.NewReader(file)
	if _, err := fmt.Fscanf(content, versionLine, &version); err != nil {
		return nil, errors.New("it is not an index that stoker scan wrote")
	} else if version != indexVersion {
		return nil, fmt.Errorf("it has version %d, and this release reads version %d", version, indexVersion)
	}
	unpacked, err := zstd.NewReader(content, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer unpacked.Close()
	decoder, indexes := gob.NewDecoder(unpacked), map[string]*index{}
	var signature string
	for err = decoder.Decode(&signature); err == nil; {
		x := new(index)
		if err = decoder.Decode(x); err == nil && !x.sound() {
			err = errors.New("its tables disagree")
		} else if err == nil {
			indexes[x.Name] = x
		}
	}
	switch {
	case !errors.Is(err, io.EOF):
		return nil, fmt.Errorf("it is damaged: %w", err)
	case signature != d.signature():
		return nil, fmt.Errorf("it was made for %q, not %q", signature, d.signature())
	}
	return indexes, nil
}

func (d *Dataset) writeIndexes(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.Replace(path, func(file io.Writer) error {
		if _, err := fmt.Fprintf(file, versionLine, indexVersion); err != nil {
			return err
		}
		packed, err := zstd.NewWriter(file, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<17), zstd.WithEncoderLevel(zstd.SpeedFastest))
		if err != nil {
			return err
		}
		encoder := gob.NewEncoder(packed)
		err = encoder.Encode(d.signature())
		for i := 0; i < len(d.shards) && err == nil; i++ {
			err = encoder.Encode(d.shards[i].index)
		}
		return errors.Join(err, packed.Close())
	})
}

// adoptCached gives shards the indexes that an earlier pass left on this host.
func (d *Dataset) adoptCached() {
	path, err := d.cachePath()
	if err != nil {
		return
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return
	}
	indexes, _ := d.decodeIndexes(file) // the pass that follows replaces a damaged file
	for _, s := range d.shards {
		if x := indexes[s.name]; s.index == nil && x != nil && x.Size == s.entry.Size && x.Version == s.entry.Version {
			s.index = x
		}
	}
}

func (d *Dataset) storeCached() {
	path, err := d.cachePath()
	if err == nil {
		err = d.writeIndexes(path)
	}
	if err != nil && !errors.Is(err, atomicfile.ErrOvertaken) { // as by another rank, whose file is as good
		d.log.Warn("cannot cache the index, so the next run builds it again; set XDG_CACHE_HOME to another folder", "because", err.Error())
	}
}

// adoptPortable gives shards their indexes from the pipeline's index file, and says why if some get none.
// Copies of a shard have other versions, so its name and size decide, and its first bytes once it is opened.
func (d *Dataset) adoptPortable(file []byte) error {
	indexes, err := d.decodeIndexes(file)
	if err != nil {
		return err
	}
	for _, s := range d.shards {
		if x := indexes[s.name]; x != nil && x.Size == s.entry.Size {
			s.index = x
			s.unverified.Store(true)
		} else if err == nil {
			err = fmt.Errorf("%s is new or has changed", s.name)
		}
	}
	return err
}

// WriteIndex writes the pipeline's index file, unless it names none or that is up to date.
func (d *Dataset) WriteIndex() error {
	switch path := d.config.Index; {
	case !d.indexOutdated:
		return nil
	case storage.IsRemote(path):
		return invalid("cannot write the index to %s; scan with a local index, and upload that", storage.Redact(path))
	default:
		if err := d.writeIndexes(path); err != nil {
			return fault.Errorf(fault.WriteFailed, "cannot write the index: %w", err)
		}
		d.log.Info("wrote the index", "path", path)
		return nil
	}
}
