//go:build linux && !nogpu

package gpu

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/stoker-ml/stoker/gpu/internal/cuda"
	"github.com/stoker-ml/stoker/internal/sizing"
)

// cacheLine aligns what is staged, so that two workers never write to one line.
const cacheLine = 64

// staging packs all that the device needs for one batch, so that one copy takes it across.
// What does not fit waits in Go memory, so filling it needs no call to the driver and cannot fail.
type staging struct {
	pinned cuda.Pinned
	used   atomic.Int64

	mutex  sync.Mutex
	spills []spill
}

type spill struct {
	offset int
	data   []byte
}

func (s *staging) reset() {
	s.used.Store(0)
	s.spills = nil
}

func (s *staging) size() int { return int(s.used.Load()) }

// reserve returns size bytes, and their offset in the batch.
func (s *staging) reserve(size int) (offset int, memory []byte) {
	padded := sizing.RoundUp(size, cacheLine)
	offset = int(s.used.Add(int64(padded))) - padded
	if offset+padded <= len(s.pinned) {
		return offset, s.pinned[offset:][:size:size]
	}
	memory = make([]byte, size)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.spills = append(s.spills, spill{offset, memory})
	return offset, memory
}

// add stages a copy of items, which hold no pointers, and returns its offset.
func add[T any](s *staging, items []T) uint64 {
	if len(items) == 0 {
		return 0
	}
	var item T
	data := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(items))), len(items)*int(unsafe.Sizeof(item)))
	offset, memory := s.reserve(len(data))
	copy(memory, data)
	return uint64(offset)
}

// adopt returns the offset of data, which it copies unless it was reserved here.
func (s *staging) adopt(data []byte) int {
	if offset, found := s.locate(data); found {
		return offset
	}
	for _, spill := range s.spills {
		if unsafe.SliceData(spill.data) == unsafe.SliceData(data) {
			return spill.offset
		}
	}
	return int(add(s, data))
}

// locate returns the offset of memory, if that is in the pinned part.
func (s *staging) locate(memory []byte) (offset int, found bool) {
	distance := uintptr(unsafe.Pointer(unsafe.SliceData(memory))) - uintptr(unsafe.Pointer(unsafe.SliceData(s.pinned)))
	return int(distance), distance < uintptr(len(s.pinned))
}

// gather moves the spills into pinned memory, which grows to hold them. The context must be current.
func (s *staging) gather() error {
	if s.size() <= len(s.pinned) {
		return nil
	}
	grown, err := cuda.AllocatePinned(withHeadroom(s.size()))
	if err != nil {
		return asNoRoom(err)
	}
	outgrown := s.pinned
	copy(grown, outgrown)
	for _, spill := range s.spills {
		copy(grown[spill.offset:], spill.data)
	}
	s.pinned, s.spills = grown, nil
	return outgrown.Free()
}

// withHeadroom makes growth stop soon: freeing the outgrown memory can stall the whole device.
func withHeadroom(size int) int { return size + size/4 }
