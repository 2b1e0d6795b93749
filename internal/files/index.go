// Package files lists and reads datasets that have one file for each sample.
package files

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/stoker-ml/stoker/internal/storage"
)

// Index is a compact list of labelled files: one block of text, and 20 bytes for each file.
type Index struct {
	root, location string
	text           string
	entries        []entry
	remote         *remote // nil if every file is local
}

type entry struct {
	startLow, startHigh uint32 // in halves, so that an entry needs no padding
	length              uint32
	label               int32
	size                atomic.Uint32
}

// statLimit is the largest dataset whose sizes are looked up in advance. Larger ones learn them
// by reading, since a million calls to a network file system take minutes.
const statLimit = 1024

func (x *Index) add(start, length, label int) {
	x.entries = append(x.entries, entry{startLow: uint32(start), startHigh: uint32(start >> 32), length: uint32(length), label: int32(label)})
}

// learnSizes is the last step in building an index.
func (x *Index) learnSizes() {
	if x.findRemote(); x.Remote() || x.Len() > statLimit {
		return
	}
	for i := range x.entries {
		x.LearnSize(i)
	}
}

// IndexFolders indexes the files that ListFolders found.
func IndexFolders(root string, folders []Folder) *Index {
	var blocks []string
	count := 0
	for _, folder := range folders {
		blocks, count = append(blocks, folder.keys), count+folder.Count
	}
	x := &Index{root: root, location: root, text: strings.Join(blocks, ""), entries: make([]entry, 0, count)}
	start := 0
	for _, folder := range folders {
		for range folder.Count {
			length := strings.IndexByte(x.text[start:], keyEnd)
			x.add(start, length, folder.Label)
			start += length + 1
		}
	}
	x.learnSizes()
	x.adoptListing(folders)
	return x
}

// Len is the number of files.
func (x *Index) Len() int { return len(x.entries) }

// Key is a file's path under the root, or its URL without any secrets.
func (x *Index) Key(i int) string { return storage.Redact(x.name(i)) }

func (x *Index) name(i int) string {
	e := &x.entries[i]
	return x.text[int(e.startHigh)<<32|int(e.startLow):][:e.length]
}

// Label is a file's class.
func (x *Index) Label(i int) int { return int(x.entries[i].label) }

// Cost is a file's size, or 0 while that is unknown.
func (x *Index) Cost(i int) int64 { return int64(x.entries[i].size.Load()) }

// Path is where a local file lies.
func (x *Index) Path(i int) string { return string(x.appendPath(nil, i)) }

// LearnSize is Cost, but looks up a local file's size if that is unknown.
func (x *Index) LearnSize(i int) int64 {
	if x.Cost(i) == 0 {
		if info, err := os.Stat(x.Path(i)); err == nil {
			x.entries[i].size.Store(uint32(min(info.Size(), MaxFileSize)))
		}
	}
	return x.Cost(i)
}

// Location is the folder or the list that was indexed.
func (x *Index) Location() string { return storage.Redact(x.location) }

// Memory is the number of bytes that the index holds.
func (x *Index) Memory() int64 {
	bytes := len(x.text) + cap(x.entries)*int(unsafe.Sizeof(entry{}))
	if x.Remote() {
		bytes += len(x.remote.stamps) * int(unsafe.Sizeof(storage.Stamp(0)))
	}
	return int64(bytes)
}

func (x *Index) appendPath(path []byte, i int) []byte {
	key := x.name(i)
	if !filepath.IsAbs(key) {
		path = append(append(path, x.root...), filepath.Separator)
	}
	return append(path, key...)
}
