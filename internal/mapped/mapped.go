// Package mapped reads memory-mapped files, whose memory the ranks of a host share, and the rows of arrays in them.
package mapped

import (
	"os"
	"runtime/debug"
	"slices"

	"github.com/edsrzf/mmap-go"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/npy"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// File is a mapped file. Many workers may read it at once.
type File struct {
	Path string
	// Bytes may be read only within Survives, unless the file is never changed in place.
	Bytes mmap.MMap
	// tail is the last bytes when it was opened. They tell of a cut too short to cause a fault.
	tail [16]byte
}

// Open maps a file.
func Open(path string) (*File, error) {
	f := &File{Path: path}
	if err := f.mapWhole(); err != nil {
		return nil, fault.Errorf(fault.SourceUnavailable, "cannot map %s: %w", path, err)
	}
	if !Survives(func() { f.tail = f.readTail() }) {
		_ = f.Close() // the fault is what matters
		return nil, f.changed()
	}
	return f, nil
}

func (f *File) mapWhole() error {
	file, err := os.Open(f.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil && info.Size() > 0 {
		f.Bytes, err = mmap.Map(file, mmap.RDONLY, 0)
	}
	return err
}

// Head returns a copy of as much of the file's beginning as any header takes.
func (f *File) Head() (head []byte, err error) {
	if !Survives(func() { head = slices.Clone(f.Bytes[:min(f.Len(), npy.HeadSize)]) }) {
		err = f.changed()
	}
	return head, err
}

// Len is the file's size.
func (f *File) Len() int { return len(f.Bytes) }

// Close unmaps the file.
func (f *File) Close() error {
	if f.Bytes == nil {
		return nil
	}
	return f.Bytes.Unmap()
}

func (f *File) readTail() (tail [16]byte) {
	copy(tail[:], f.Bytes[max(f.Len()-len(tail), 0):])
	return tail
}

func (f *File) changed() error {
	return fault.Errorf(fault.SourceUnavailable, "%s was cut short or rewritten while it was being read, or its disk has failed", f.Path)
}

// Survives reports whether read ran without touching a page that its file no longer has.
func Survives(read func()) (survived bool) {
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

// Read fills dst with one row as dtype, or with a run of rows that are one number each.
func (a *Array) Read(dst []byte, dtype tensor.DType, first int) (err error) {
	rows, rowShape := npy.Array{Type: a.Header.Type}, a.Header.Shape[1:]
	size, stored := len(dst)/dtype.Size()*rows.Size, a.Bytes[a.Start:]
	var intact bool
	Survives(func() {
		if a.Header.Fortran && rowShape.Elements() > 1 {
			rows.Fortran, rows.Shape, rows.Data = true, rowShape, make([]byte, size)
			for i := range rowShape.Elements() {
				copy(rows.Data[i*rows.Size:][:rows.Size], stored[(first+i*a.Rows())*rows.Size:])
			}
		} else {
			rows.Data = stored[first*rowShape.Elements()*rows.Size:][:size]
		}
		_, err = rows.Append(dst[:0], dtype)
		intact = a.readTail() == a.tail
	})
	if !intact {
		return a.changed()
	}
	return err
}
