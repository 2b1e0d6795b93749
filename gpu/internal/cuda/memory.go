//go:build linux && !nogpu

package cuda

import "unsafe"

// Memory is a range of device memory. The zero value is empty.
type Memory struct {
	Pointer uint64
	Size    int
}

// Slice returns a part of m.
func (m Memory) Slice(offset, size int) Memory { return Memory{m.Pointer + uint64(offset), size} }

// Grow makes m, which must be idle, hold at least size bytes, aligned to 256. Its content is lost.
func (m *Memory) Grow(size int) error {
	if size <= m.Size {
		return nil
	}
	if err := m.Free(); err != nil {
		return err
	}
	var pointer uint64
	if err := cuMemAlloc.call(uintptr(unsafe.Pointer(&pointer)), uintptr(size)); err != nil {
		return err
	}
	*m = Memory{pointer, size}
	return nil
}

// Free empties m, which must be idle.
func (m *Memory) Free() error {
	pointer := m.Pointer
	if *m = (Memory{}); pointer == 0 {
		return nil
	}
	return cuMemFree.call(uintptr(pointer))
}

// Download copies m to the host. It first waits for the legacy default stream, but for no non-blocking one.
func (m Memory) Download(to []byte) error {
	if m.Size == 0 {
		return nil
	}
	return cuMemcpyDtoH.call(uintptr(unsafe.Pointer(&to[:m.Size][0])), uintptr(m.Pointer), uintptr(m.Size))
}

// Pinned is page-locked host memory, which the device copies from without the CPU.
type Pinned []byte

// AllocatePinned returns size bytes. They are not write-combined, because CPU kernels may read them.
func AllocatePinned(size int) (Pinned, error) {
	var pointer *byte
	if err := cuMemHostAlloc.call(uintptr(unsafe.Pointer(&pointer)), uintptr(size), 0); err != nil {
		return nil, err
	}
	return unsafe.Slice(pointer, size), nil
}

// Free frees p, which must be idle.
func (p Pinned) Free() error {
	if p == nil {
		return nil
	}
	return cuMemFreeHost.call(uintptr(unsafe.Pointer(&p[0])))
}
