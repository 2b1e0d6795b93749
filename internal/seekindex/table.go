// Package seekindex keeps JPEG seek indexes between epochs, in memory and in the user's cache folder.
//
// An entry is a checksum and then the decoder's index. The checksum covers the index and the bytes of
// its image file, so an entry that is damaged, or whose file has changed, is simply not found.
package seekindex

import (
	"encoding/binary"
	"sync/atomic"

	"github.com/zeebo/xxh3"
)

// FileHash identifies the bytes of an image file.
type FileHash uint64

// Hash hashes an image file.
func Hash(data []byte) FileHash { return FileHash(xxh3.Hash(data)) }

const checksumSize = 8

func seal(file FileHash, index []byte) []byte {
	entry := make([]byte, 0, checksumSize+len(index))
	return append(binary.LittleEndian.AppendUint64(entry, xxh3.HashSeed(index, uint64(file))), index...)
}

func unseal(file FileHash, entry []byte) []byte {
	if len(entry) < checksumSize || binary.LittleEndian.Uint64(entry) != xxh3.HashSeed(entry[checksumSize:], uint64(file)) {
		return nil
	}
	return entry[checksumSize:]
}

// Table holds the indexes of one dataset. Workers use it at the same time, without locks.
type Table struct {
	learned []atomic.Pointer[[]byte]
	stored  *Stored
	reserve func(bytes int64) bool
}

// entryOverhead is the slice header that each learned entry needs.
const entryOverhead = 24

// NewTable returns a table with the given number of slots, in front of stored, which may be nil.
// It keeps only as much as reserve grants; a negative amount gives memory back.
func NewTable(slots int, stored *Stored, reserve func(bytes int64) bool) *Table {
	table := &Table{stored: stored, reserve: reserve}
	if reserve(int64(slots) * 8) {
		table.learned = make([]atomic.Pointer[[]byte], slots)
	}
	return table
}

// Find returns the index of a file, or nil. It may use and grow buffer.
func (t *Table) Find(slot int, file FileHash, buffer *[]byte) []byte {
	if t.learned != nil {
		if entry := t.learned[slot].Load(); entry != nil {
			if index := unseal(file, *entry); index != nil {
				return index
			}
		}
	}
	if t.stored == nil {
		return nil
	}
	*buffer = append((*buffer)[:0], t.stored.entry(file)...)
	return unseal(file, *buffer)
}

// Learn keeps a copy of a file's index, if there is room.
func (t *Table) Learn(slot int, file FileHash, index []byte) {
	if t.learned == nil || !t.reserve(int64(checksumSize+len(index)+entryOverhead)) {
		return
	}
	entry := seal(file, index)
	if old := t.learned[slot].Swap(&entry); old != nil {
		t.reserve(-int64(len(*old) + entryOverhead))
	}
}
