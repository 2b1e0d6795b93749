//go:build linux && !nogpu

package cuda

import "unsafe"

// Stream is a CUstream. Zero is the legacy default stream.
type Stream uintptr

// NewStream returns a stream that neither waits for the default stream nor holds it up.
func NewStream() (stream Stream, err error) {
	const nonBlocking = 1
	err = cuStreamCreate.call(uintptr(unsafe.Pointer(&stream)), nonBlocking)
	return stream, err
}

// Destroy frees a stream from NewStream. It ignores zero.
func (s Stream) Destroy() error {
	if s == 0 {
		return nil
	}
	return cuStreamDestroy.call(uintptr(s))
}

// Upload queues a copy. The source must stay as it is until the stream has got past it.
func (s Stream) Upload(to Memory, from Pinned) error {
	if len(from) == 0 {
		return nil
	}
	return cuMemcpyHtoDAsync.call(uintptr(to.Pointer), uintptr(unsafe.Pointer(&from[0])), uintptr(len(from)), uintptr(s))
}

// Copy queues a copy within the device.
func (s Stream) Copy(to, from Memory) error {
	if from.Size == 0 {
		return nil
	}
	return cuMemcpyDtoDAsync.call(uintptr(to.Pointer), uintptr(from.Pointer), uintptr(from.Size), uintptr(s))
}

// Record makes the event stand for the work queued on s so far.
func (s Stream) Record(e Event) error { return cuEventRecord.call(uintptr(e), uintptr(s)) }

// After makes later work on s wait for what the event now stands for.
func (s Stream) After(e Event) error { return cuStreamWaitEvent.call(uintptr(s), uintptr(e), 0) }

// Event is a CUevent. One that was never recorded is done.
type Event uintptr

// NewEvent returns an event whose Wait sleeps, whatever the context's flags, where the default is to spin.
func NewEvent() (event Event, err error) {
	const blockingSync, disableTiming = 1, 2
	err = cuEventCreate.call(uintptr(unsafe.Pointer(&event)), blockingSync|disableTiming)
	return event, err
}

// Destroy frees the event. It ignores zero.
func (e Event) Destroy() error {
	if e == 0 {
		return nil
	}
	return cuEventDestroy.call(uintptr(e))
}

// Wait returns once the event's work is done.
func (e Event) Wait() error { return cuEventSynchronize.call(uintptr(e)) }

// Done reports whether the event's work is done.
func (e Event) Done() (bool, error) {
	status := cuEventQuery.status(uintptr(e))
	if status == notReady {
		return false, nil
	}
	return status == success, cuEventQuery.explain(status)
}
