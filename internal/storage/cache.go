package storage

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/rogpeppe/go-internal/lockedfile"
	"github.com/zeebo/xxh3"

	"github.com/stoker-ml/stoker/internal/sizing"
)

const (
	shelves = 256
	// diskBlock is the unit in which file systems commonly allocate.
	diskBlock = 4096
	// trailerSize covers what follows an item's data and tag: the tag's length, the stamp and a checksum.
	trailerSize = 4 + 8 + 8
)

// cache keeps downloads on disk, for any number of processes.
//
// A hash of an item's name picks one of the shelves, which are folders. Room is made by emptying them in turn,
// so nothing is ever listed. Writers lock a ledger of the shelves' sizes, count an item before writing it
// and uncount it after removing it, so a kill can only make the cache seem fuller than it is.
// Readers take no lock: an item that is half written or damaged fails its checksum, and is a miss.
type cache struct {
	folder string
	limit  int64
}

// label says which version of an object an item holds.
type label struct {
	Stamp
	tag string // the ETag as the server spelt it, to ask whether it still holds
}

type ledger struct {
	Used [shelves]int64
	Next uint8 // the shelf to empty
}

var (
	// writing keeps goroutines from each blocking a thread on the ledger's lock.
	writing     sync.Mutex
	warnOfCache sync.Once
)

func newCache(folder string, limit int64) *cache {
	return &cache{folder: filepath.Join(folder, "stoker-remote-1"), limit: limit}
}

func (c *cache) shelfPath(shelf uint8) string {
	return filepath.Join(c.folder, fmt.Sprintf("%02x", shelf))
}

func (c *cache) place(name string) (shelf uint8, path string) {
	sum := sha256.Sum256([]byte(name))
	return sum[0], filepath.Join(c.shelfPath(sum[0]), fmt.Sprintf("%x", sum[1:20]))
}

// load reads an item, into buffer if it fits there. After a miss the label is zero.
func (c *cache) load(name string, buffer []byte) ([]byte, label) {
	_, path := c.place(name)
	file, err := os.Open(path)
	if err != nil {
		return buffer[:0], label{}
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() < trailerSize {
		return buffer[:0], label{}
	}
	buffer = sizing.Resize(buffer, int(info.Size()))
	if _, err := io.ReadFull(file, buffer); err != nil || !intact(buffer) {
		return buffer[:0], label{}
	}
	tagEnd := len(buffer) - trailerSize
	dataEnd := tagEnd - int(binary.LittleEndian.Uint32(buffer[tagEnd:]))
	return buffer[:dataEnd], label{Stamp(binary.LittleEndian.Uint64(buffer[tagEnd+4:])), string(buffer[dataEnd:tagEnd])}
}

// store keeps an item if it can. A run goes on without a cache that is full or cannot be written.
func (c *cache) store(name string, data []byte, l label) {
	item := append(append(make([]byte, 0, len(data)+len(l.tag)+trailerSize), data...), l.tag...)
	item = binary.LittleEndian.AppendUint32(item, uint32(len(l.tag)))
	item = binary.LittleEndian.AppendUint64(item, uint64(l.Stamp))
	if err := c.write(name, seal(item)); err != nil {
		warnOfCache.Do(func() { slog.Warn("cannot write to STOKER_REMOTE_CACHE", "error", err) })
	}
}

func (c *cache) write(name string, item []byte) error {
	size := int64(len(item)+diskBlock-1) / diskBlock * diskBlock
	if size > c.limit {
		return nil
	}
	if err := os.MkdirAll(c.folder, 0o700); err != nil {
		return err
	}
	writing.Lock()
	defer writing.Unlock()
	book, err := lockedfile.OpenFile(filepath.Join(c.folder, "ledger"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer book.Close()
	shelf, path := c.place(name)
	if err := c.reserve(book, shelf, size); err != nil {
		return err
	}
	if err := os.MkdirAll(c.shelfPath(shelf), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, item, 0o600)
}

// reserve makes room for size bytes, and enters them in the ledger.
func (c *cache) reserve(book *lockedfile.File, shelf uint8, size int64) error {
	var l ledger
	stored := make([]byte, binary.Size(&l)+8)
	if _, err := book.ReadAt(stored, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if _, err := binary.Decode(stored, binary.LittleEndian, &l); err != nil || !intact(stored) {
		l = ledger{}
		for shelf := range shelves { // what they hold is unknown
			if err := os.RemoveAll(c.shelfPath(uint8(shelf))); err != nil {
				return err
			}
		}
	}
	total := size
	for _, used := range l.Used {
		total += used
	}
	for ; total > c.limit; l.Next++ {
		if err := os.RemoveAll(c.shelfPath(l.Next)); err != nil {
			return err
		}
		total, l.Used[l.Next] = total-l.Used[l.Next], 0
	}
	l.Used[shelf] += size
	stored, err := binary.Append(stored[:0], binary.LittleEndian, &l)
	if err == nil {
		_, err = book.WriteAt(seal(stored), 0)
	}
	return err
}

func seal(data []byte) []byte { return binary.LittleEndian.AppendUint64(data, xxh3.Hash(data)) }

func intact(sealed []byte) bool {
	end := len(sealed) - 8
	return binary.LittleEndian.Uint64(sealed[end:]) == xxh3.Hash(sealed[:end])
}
