//go:build cgo && linux

// Libstoker is package engine as a shared library, for the Python package beside it.
//
// Python starts a call with a JSON request and waits for the JSON reply in short turns, so that it
// can run its signal handlers. Whatever Python holds is a resource in a capsule, so no exception
// can leak one. Go never runs Python code and never takes the interpreter's lock.
package main

// #include "capsule.h"
import "C"

import (
	"runtime/cgo"
	"unsafe"

	_ "github.com/stoker-ml/stoker/gpu/nvml"
	_ "github.com/stoker-ml/stoker/s3"
)

func main() {}

// Ballast is exported so that the linker keeps it, and is never touched. It keeps the collector from running every few batches when those are small.
var Ballast = make([]byte, 32<<20)

// resource is something that foreign code holds by a handle.
type resource interface {
	// drop is called once, on any thread, which may hold the interpreter's lock.
	drop()
}

func capsuleOf(r resource) unsafe.Pointer { return C.owner_capsule(C.uintptr_t(cgo.NewHandle(r))) }

func resourceAt[T resource](handle C.uintptr_t) T { return cgo.Handle(handle).Value().(T) }

//export stokerDrop
func stokerDrop(handle C.uintptr_t) {
	resourceAt[resource](handle).drop()
	cgo.Handle(handle).Delete()
}

//export stokerSession
func stokerSession() unsafe.Pointer { return capsuleOf(newSession()) }

//export stokerStart
func stokerStart(target C.uintptr_t, request *C.char) unsafe.Pointer {
	return capsuleOf(start(resourceAt[server](target), C.GoString(request)))
}

// stokerWait returns the reply, which lives as long as the call, or nil if it is not ready yet.
//
//export stokerWait
func stokerWait(handle C.uintptr_t) *C.char { return resourceAt[*call](handle).wait() }

// stokerArray returns one of the arrays that a reply lists.
//
//export stokerArray
func stokerArray(handle C.uintptr_t, index C.int) unsafe.Pointer {
	return capsuleOf(resourceAt[*call](handle).arrays[index].share())
}

//export stokerUseOn
func stokerUseOn(handle, stream C.uintptr_t) {
	resourceAt[*array](handle).lease.useOn(uintptr(stream))
}

//export stokerExport
func stokerExport(handle C.uintptr_t, versioned, copied C.bool) unsafe.Pointer {
	return resourceAt[*array](handle).dlpack(versioned, copied)
}
