package seekindex

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/stoker-ml/stoker/internal/atomicfile"
	"github.com/stoker-ml/stoker/internal/jpeg"
	"github.com/stoker-ml/stoker/internal/mapped"
)

// A stored file is the entries, then one record for each, sorted by hash, then the trailer. Numbers are little-endian.
type record struct {
	File           FileHash
	Offset, Length uint64
}

type trailer struct {
	Records               uint64
	Version, IndexVersion uint32
	Magic                 [8]byte
}

const (
	version     = 1
	recordSize  = 24
	trailerSize = 24
)

func trailerFor(records uint64) trailer {
	return trailer{Records: records, Version: version, IndexVersion: jpeg.IndexVersion, Magic: [8]byte([]byte("stokseek"))}
}

// PathFor is where the indexes of the dataset at a location are stored.
func PathFor(location string) (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "stoker", fmt.Sprintf("%016x.seek", xxh3.HashString(location))), err
}

// Stored is a file of indexes. It is mapped, so the ranks of a host share its memory.
type Stored struct {
	file             *mapped.File
	records, firstAt int
}

// Open maps a stored file.
func Open(path string) (*Stored, error) {
	file, err := mapped.Open(path)
	if err != nil {
		return nil, err
	}
	var end trailer
	_, err = binary.Decode(file.Bytes[max(file.Len()-trailerSize, 0):], binary.LittleEndian, &end)
	if err != nil || end != trailerFor(end.Records) || end.Records > uint64((file.Len()-trailerSize)/recordSize) {
		return nil, errors.Join(fmt.Errorf("%s is damaged, or from a newer release", path), file.Close())
	}
	return &Stored{file: file, records: int(end.Records), firstAt: file.Len() - trailerSize - int(end.Records)*recordSize}, nil
}

// Close unmaps the file.
func (s *Stored) Close() error { return s.file.Close() }

// entry returns what is stored for a file, or nil.
func (s *Stored) entry(file FileHash) []byte {
	word := func(record, field int) uint64 {
		return binary.LittleEndian.Uint64(s.file.Bytes[s.firstAt+record*recordSize+field*8:])
	}
	i := sort.Search(s.records, func(i int) bool { return word(i, 0) >= uint64(file) })
	if i == s.records || word(i, 0) != uint64(file) || word(i, 1) > uint64(s.firstAt) || word(i, 2) > uint64(s.firstAt)-word(i, 1) {
		return nil
	}
	return s.file.Bytes[word(i, 1):][:word(i, 2)]
}

// Store replaces the indexes of the dataset at a location by those that fill adds. Fill is not called if no file can be begun.
func Store(location string, fill func(*Writer) error) (path string, count int, err error) {
	if path, err = PathFor(location); err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if err == nil {
		err = atomicfile.Replace(path, func(file io.Writer) (err error) {
			indexes := NewWriter(file)
			if err = fill(indexes); err == nil {
				count, err = indexes.Finish()
			}
			return err
		})
	}
	if err != nil {
		return "", 0, err
	}
	return path, count, nil
}

// Writer writes a stored file. Add may be called from many workers at once.
type Writer struct {
	mutex   sync.Mutex
	out     *bufio.Writer
	written uint64
	records []record
}

// NewWriter starts a stored file.
func NewWriter(out io.Writer) *Writer { return &Writer{out: bufio.NewWriter(out)} }

// Add writes the index of one file. Finish reports any failure.
func (w *Writer) Add(file FileHash, index []byte) {
	entry := seal(file, index)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	_, _ = w.out.Write(entry)
	w.records = append(w.records, record{File: file, Offset: w.written, Length: uint64(len(entry))})
	w.written += uint64(len(entry))
}

// Finish ends the file, and returns the number of indexes in it.
func (w *Writer) Finish() (int, error) {
	slices.SortFunc(w.records, func(a, b record) int { return cmp.Compare(a.File, b.File) })
	return len(w.records), cmp.Or(
		binary.Write(w.out, binary.LittleEndian, w.records),
		binary.Write(w.out, binary.LittleEndian, trailerFor(uint64(len(w.records)))),
		w.out.Flush(),
	)
}
