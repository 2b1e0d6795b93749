//go:build linux && !nogpu

package cuda

import (
	"cmp"
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Device is a CUdevice.
type Device int32

// DeviceCount is the number of visible devices.
func DeviceCount() (int, error) {
	var count int32
	err := cuDeviceGetCount.call(uintptr(unsafe.Pointer(&count)))
	return int(count), err
}

// GetDevice returns the device with an ordinal below DeviceCount.
func GetDevice(ordinal int) (device Device, err error) {
	err = cuDeviceGet.call(uintptr(unsafe.Pointer(&device)), uintptr(ordinal))
	return device, err
}

// Generation is the major number of the device's compute capability.
func (d Device) Generation() (int, error) {
	const computeCapabilityMajor = 75
	var major int32
	err := cuDeviceGetAttribute.call(uintptr(unsafe.Pointer(&major)), computeCapabilityMajor, uintptr(d))
	return int(major), err
}

// Memory is the device's total memory in bytes.
func (d Device) Memory() (size int, err error) {
	err = cuDeviceTotalMem.call(uintptr(unsafe.Pointer(&size)), uintptr(d))
	return size, err
}

// Name is the device's model.
func (d Device) Name() (string, error) {
	var name [256]byte
	err := cuDeviceGetName.call(uintptr(unsafe.Pointer(&name)), uintptr(len(name)), uintptr(d))
	return unix.ByteSliceToString(name[:]), err
}

// UUID identifies the device whichever are visible. It is spelt as NVML does, without the prefix.
func (d Device) UUID() (string, error) {
	var id [16]byte
	err := cuDeviceGetUuid.call(uintptr(unsafe.Pointer(&id)), uintptr(d))
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]), err
}

// Context is a hold on a device's primary context, which PyTorch and others in the process share.
type Context struct {
	device Device
	handle uintptr
}

// Retain takes a hold on the primary context, and leaves its flags as they are.
func (d Device) Retain() (Context, error) {
	var handle uintptr
	err := cuDevicePrimaryCtxRetain.call(uintptr(unsafe.Pointer(&handle)), uintptr(d))
	return Context{d, handle}, err
}

// Release gives up the hold. The last one in the process resets the context.
func (c Context) Release() error { return cuDevicePrimaryCtxRelease.call(uintptr(c.device)) }

// Do runs work on one OS thread with the context current, and then restores the thread's own.
func (c Context) Do(work func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cuCtxPushCurrent.call(c.handle); err != nil {
		return err
	}
	err := work()
	var popped uintptr
	return cmp.Or(err, cuCtxPopCurrent.call(uintptr(unsafe.Pointer(&popped))))
}

// DoAside is Do, unaffected by a CUDA graph that another thread may be capturing.
// By default, an allocation or a wait on any thread would then fail, and ruin that capture too.
func (c Context) DoAside(work func() error) error {
	const relaxed = 2
	mode := int32(relaxed)
	exchange := func() error { return cuThreadExchangeStreamCaptureMode.call(uintptr(unsafe.Pointer(&mode))) }
	return c.Do(func() error {
		if err := exchange(); err != nil {
			return err
		}
		return cmp.Or(work(), exchange())
	})
}
