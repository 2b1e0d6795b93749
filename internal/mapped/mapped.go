// Package mapped reads the rows of arrays in memory-mapped files, whose memory the ranks of a host share.
package mapped

import (
	"runtime/debug"
	"slices"
	"sync"

	"golang.org/x/exp/mmap"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/npy"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// File is a mapped file. Many workers may read it at once.
type File struct {
	Path   string
	memory *mmap.ReaderAt
	// tail is the last bytes when it was opened. They tell of a cut too short to cause a fault.
	tail [16]byte
}

// Open maps a file, and returns as much of its beginning as any header takes.
func Open(path string) (_ *File, head []byte, err error) {
	memory, err := mmap.Open(path)
	if err != nil {
		return nil, nil, fault.Errorf(fault.SourceUnavailable, "cannot map %s: %w", path, err)
	}
	f, head := &File{Path: path, memory: memory}, make([]byte, min(memory.Len(), npy.HeadSize))
	if !survives(func() { f.readAt(head, 0); f.tail = f.readTail() }) {
		_ = f.Close() // the fault is what matters
		return nil, nil, f.changed()
	}
	return f, head, nil
}

// Len is the file's size.
func (f *File) Len() int { return f.memory.Len() }

// Close unmaps the file.
func (f *File) Close() error { return f.memory.Close() }

func (f *File) readAt(dst []byte, offset int) {
	_, _ = f.memory.ReadAt(dst, int64(offset)) // callers stay within Len
}

func (f *File) readTail() (tail [16]byte) {
	f.readAt(tail[:min(len(tail), f.Len())], max(f.Len()-len(tail), 0))
	return tail
}

func (f *File) changed() error {
	return fault.Errorf(fault.SourceUnavailable, "%s was cut short or rewritten while it was being read, or its disk has failed", f.Path)
}

// survives reports whether read ran without touching a page that its file no longer has.
func survives(read func()) (survived bool) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if survived {
			return
		}
		caught := recover()
		if _, isFault := caught.(interface{ Addr() uintptr }); !isFault {
			panic(caught)
		}
	}()
	read()
	return true
}

// Array is an array of at least one axis, which lies within its file.
type Array struct {
	*File
	// Header has no Data, which begins at Start.
	Header npy.Array
	Start  int
}

// Rows is the length of the first axis.
func (a *Array) Rows() int { return a.Header.Shape[0] }

var spareScratch = sync.Pool{New: func() any { return new([]byte) }}

// Read fills dst with one row as dtype, or with a run of rows that are one number each.
func (a *Array) Read(dst []byte, dtype tensor.DType, first int) error {
	rows := npy.Array{Type: a.Header.Type, Data: dst}
	if rows.Type != npy.TypeOf(dtype) {
		scratch := spareScratch.Get().(*[]byte)
		defer spareScratch.Put(scratch)
		size := len(dst) / dtype.Size() * rows.Size
		*scratch = slices.Grow((*scratch)[:0], size)
		rows.Data = (*scratch)[:size]
	}
	rowShape := a.Header.Shape[1:]
	var intact bool
	survives(func() {
		if a.Header.Fortran && rowShape.Elements() > 1 {
			rows.Fortran, rows.Shape = true, rowShape
			for i := range rowShape.Elements() {
				a.readAt(rows.Data[i*rows.Size:][:rows.Size], a.Start+(first+i*a.Rows())*rows.Size)
			}
		} else {
			a.readAt(rows.Data, a.Start+first*rowShape.Elements()*rows.Size)
		}
		intact = a.readTail() == a.tail
	})
	if !intact {
		return a.changed()
	}
	_, err := rows.Append(dst[:0], dtype)
	return err
}
