//go:build cgo && linux

package main

// #cgo LDFLAGS: -ldl
// #include "junction.h"
import "C"

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/stoker-ml/stoker/engine"
)

// lease keeps memory in place, and its batch unreleased, until the last holder lets go.
type lease struct {
	batch   *engine.Batch // nil for memory that was copied out of one
	ordinal int           // of the batch's GPU
	pinner  runtime.Pinner
	holders atomic.Int32

	mutex   sync.Mutex
	streams []uintptr
}

// useOn notes a CUDA stream that reads the batch.
func (l *lease) useOn(stream uintptr) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !slices.Contains(l.streams, stream) {
		l.streams = append(l.streams, stream)
	}
}

func (l *lease) letGo() {
	if l.holders.Add(-1) > 0 {
		return
	}
	l.pinner.Unpin()
	switch {
	case l.batch == nil:
	case len(l.streams) == 0:
		l.batch.Release()
	case len(l.streams) == 1:
		l.batch.ReleaseAfter(l.streams[0])
	default:
		l.releaseAfterAll()
	}
}

// releaseAfterAll keeps the batch if the driver refuses a stream, since that stream may still be reading it.
func (l *lease) releaseAfterAll() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var junction C.Junction
	defer C.junction_close(&junction)
	if C.junction_open(&junction, C.int(l.ordinal), (*C.uintptr_t)(unsafe.Pointer(&l.streams[0])), C.int(len(l.streams))) {
		l.batch.ReleaseAfter(uintptr(junction.stream))
	}
}
