//go:build linux && !nogpu

// Package cuda binds the part of NVIDIA's driver API that Stoker uses, loading the driver at run time.
// Apart from Init, Device and Context, everything here must be called inside Context.Do.
package cuda

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// oldestDriver is CUDA 12.0, whose compiler makes the kernels: a driver rejects PTX that is newer than itself.
const oldestDriver = 12000

// The names are those that cuda.h maps each function to. Without _v2, the driver gives an older interface.
var (
	cuCtxPopCurrent           = declare("cuCtxPopCurrent_v2")
	cuCtxPushCurrent          = declare("cuCtxPushCurrent_v2")
	cuDeviceGet               = declare("cuDeviceGet")
	cuDeviceGetAttribute      = declare("cuDeviceGetAttribute")
	cuDeviceGetCount          = declare("cuDeviceGetCount")
	cuDeviceGetName           = declare("cuDeviceGetName")
	cuDeviceGetUuid           = declare("cuDeviceGetUuid_v2") // which tells MIG slices apart
	cuDevicePrimaryCtxRelease = declare("cuDevicePrimaryCtxRelease_v2")
	cuDevicePrimaryCtxRetain  = declare("cuDevicePrimaryCtxRetain")
	cuDeviceTotalMem          = declare("cuDeviceTotalMem_v2")
	cuDriverGetVersion        = declare("cuDriverGetVersion")
	cuEventCreate             = declare("cuEventCreate")
	cuEventDestroy            = declare("cuEventDestroy_v2")
	cuEventQuery              = declare("cuEventQuery")
	cuEventRecord             = declare("cuEventRecord")
	cuEventSynchronize        = declare("cuEventSynchronize")
	cuGetErrorName            = declare("cuGetErrorName")
	cuGetErrorString          = declare("cuGetErrorString")
	cuInit                    = declare("cuInit")
	cuLaunchKernel            = declare("cuLaunchKernel")
	cuMemAlloc                = declare("cuMemAlloc_v2")
	cuMemFree                 = declare("cuMemFree_v2")
	cuMemFreeHost             = declare("cuMemFreeHost")
	cuMemHostAlloc            = declare("cuMemHostAlloc")
	cuMemcpyDtoDAsync         = declare("cuMemcpyDtoDAsync_v2")
	cuMemcpyDtoH              = declare("cuMemcpyDtoH_v2")
	cuMemcpyHtoDAsync         = declare("cuMemcpyHtoDAsync_v2")
	cuModuleGetFunction       = declare("cuModuleGetFunction")
	cuModuleLoadData          = declare("cuModuleLoadData")
	cuModuleUnload            = declare("cuModuleUnload")
	cuStreamCreate            = declare("cuStreamCreate")
	cuStreamDestroy           = declare("cuStreamDestroy_v2")
	cuStreamWaitEvent         = declare("cuStreamWaitEvent")

	cuThreadExchangeStreamCaptureMode = declare("cuThreadExchangeStreamCaptureMode")
)

type symbol struct {
	name    string
	address uintptr
}

var symbols []*symbol

func declare(name string) *symbol {
	s := &symbol{name: name}
	symbols = append(symbols, s)
	return s
}

// status calls the function. The directive keeps pointers among the arguments alive and in place.
//
//go:uintptrescapes
func (s *symbol) status(args ...uintptr) Status {
	result, _, _ := purego.SyscallN(s.address, args...)
	return Status(result)
}

//go:uintptrescapes
func (s *symbol) call(args ...uintptr) error { return s.explain(s.status(args...)) }

// The errors of Init for a machine that has nothing wrong with it.
var (
	ErrNoDriver = errors.New("no NVIDIA driver")
	ErrNoDevice = errors.New("no CUDA device is visible")
)

var version int32

// Version is the newest CUDA that the driver supports, once Init has succeeded.
func Version() string { return fmt.Sprintf("%d.%d", version/1000, version%1000/10) }

// Init loads and starts the driver, once, or says why that cannot be done.
var Init = sync.OnceValue(func() error {
	runtime.LockOSThread() // the reason that a library does not load is kept for the thread that tried
	defer runtime.UnlockOSThread()
	library, err := purego.Dlopen("libcuda.so.1", purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil && strings.Contains(err.Error(), "libcuda.so.1: cannot open shared object file") {
		return fmt.Errorf("%w: %w", ErrNoDriver, err)
	} else if err != nil {
		return fmt.Errorf("the NVIDIA driver does not load: %w", err)
	}
	for _, s := range symbols {
		if s.address, err = purego.Dlsym(library, s.name); err != nil {
			return fmt.Errorf("the NVIDIA driver is too old: %w", err)
		}
	}
	switch status := cuInit.status(0); status { // first, since the stub refuses every call
	case success:
	case noDevice:
		return ErrNoDevice
	case stubLibrary:
		return fmt.Errorf("%w: libcuda.so.1 is the CUDA toolkit's stub", ErrNoDriver)
	default:
		return fmt.Errorf("the NVIDIA driver did not start: %w", cuInit.explain(status))
	}
	if err := cuDriverGetVersion.call(uintptr(unsafe.Pointer(&version))); err != nil {
		return fmt.Errorf("the NVIDIA driver did not start: %w", err)
	}
	if version < oldestDriver {
		return fmt.Errorf("the NVIDIA driver is too old: it supports CUDA %s, and Stoker needs 12.0 (driver 525) or later", Version())
	}
	return nil
})

// Status is a CUresult.
type Status int32

// The statuses that are told apart.
const (
	success        Status = 0
	InvalidValue   Status = 1
	OutOfMemory    Status = 2
	stubLibrary    Status = 34
	noDevice       Status = 100
	InvalidContext Status = 201
	InvalidHandle  Status = 400
	notReady       Status = 600
)

// Error is a failed call, in the driver's own words.
type Error struct {
	Status Status
	text   string
}

func (e *Error) Error() string { return e.text }

func (s *symbol) explain(status Status) error {
	if status == success {
		return nil
	}
	var name, text *byte
	if cuGetErrorName.status(uintptr(status), uintptr(unsafe.Pointer(&name))) != success ||
		cuGetErrorString.status(uintptr(status), uintptr(unsafe.Pointer(&text))) != success {
		return &Error{status, fmt.Sprintf("%s: CUDA error %d", s.name, status)}
	}
	return &Error{status, fmt.Sprintf("%s: %s: %s", s.name, unix.BytePtrToString(name), unix.BytePtrToString(text))}
}
