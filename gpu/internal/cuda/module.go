//go:build linux && !nogpu

package cuda

import (
	"runtime"
	"unsafe"
)

// MaxGridHeight is the most blocks that a grid may have along y.
const MaxGridHeight = 65535

// Module is a CUmodule.
type Module uintptr

// LoadModule compiles PTX for the current device. The driver caches the result on disk.
func LoadModule(ptx string) (module Module, err error) {
	err = cuModuleLoadData.call(uintptr(unsafe.Pointer(&module)), uintptr(unsafe.Pointer(cString(ptx))))
	return module, err
}

// Unload frees the module, whose kernels must be idle. It ignores zero.
func (m Module) Unload() error {
	if m == 0 {
		return nil
	}
	return cuModuleUnload.call(uintptr(m))
}

// Kernel is a CUfunction that takes one struct.
type Kernel uintptr

// Kernel finds a kernel by its unmangled name.
func (m Module) Kernel(name string) (kernel Kernel, err error) {
	err = cuModuleGetFunction.call(uintptr(unsafe.Pointer(&kernel)), uintptr(m), uintptr(unsafe.Pointer(cString(name))))
	return kernel, err
}

// Grid is the blocks of a launch, and the threads in each.
type Grid struct{ X, Y, Z, Threads int }

// Launch queues the kernel. The driver copies the argument before it returns.
func (k Kernel) Launch(stream Stream, grid Grid, argument unsafe.Pointer) error {
	var pinner runtime.Pinner
	pinner.Pin(argument)
	defer pinner.Unpin()
	const sharedMemory, extra = 0, 0
	return cuLaunchKernel.call(uintptr(k), uintptr(grid.X), uintptr(grid.Y), uintptr(grid.Z), uintptr(grid.Threads), 1, 1,
		sharedMemory, uintptr(stream), uintptr(unsafe.Pointer(&argument)), extra)
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }
