//go:build cgo && linux

package main

// #include "capsule.h"
import "C"

import (
	"context"
	"runtime/cgo"
	"strconv"
	"strings"
	"unsafe"

	"github.com/stoker-ml/stoker/engine"
)

const (
	// Host tensors up to this size are copied out of their batch, so that keeping labels does not keep images.
	smallTensor = 64 << 10
	// alignment is what DLPack asks for.
	alignment = 256

	deviceCPU, deviceCUDA = 1, 2
)

// typeCodes maps an element type, less its width, to DLPack's DLDataTypeCode.
var typeCodes = map[string]C.uint8_t{"int": 0, "uint": 1, "float": 2, "bfloat": 4, "bool": 6}

// array is a tensor that foreign code may hold. Its exported fields describe it to Python.
type array struct {
	Name    string       `json:"name"`
	DType   engine.DType `json:"dtype"`
	Shape   []int64      `json:"shape"`
	Device  [2]int       `json:"device"`
	Address uintptr      `json:"address"`

	tensor engine.Tensor
	lease  *lease
}

// arraysOf takes over a batch, which is released once all the arrays are dropped.
func arraysOf(batch *engine.Batch, device string) (arrays []*array) {
	whole := &lease{batch: batch}
	whole.ordinal, _ = strconv.Atoi(strings.TrimPrefix(device, "cuda:")) // unused on the CPU
	whole.holders.Add(1)
	defer whole.letGo()
	for _, name := range append(batch.Outputs(), "index", "valid") {
		if t := batch.Tensor(name); t.DevicePointer == 0 && len(t.Data) <= smallTensor {
			arrays = append(arrays, copyOf(name, t))
		} else {
			arrays = append(arrays, newArray(name, t, whole))
		}
	}
	return arrays
}

func newArray(name string, t engine.Tensor, l *lease) *array {
	a := &array{Name: name, DType: t.DType, Shape: make([]int64, len(t.Shape)), tensor: t, lease: l}
	for axis, length := range t.Shape {
		a.Shape[axis] = int64(length)
	}
	if t.DevicePointer != 0 {
		a.Device, a.Address = [2]int{deviceCUDA, l.ordinal}, uintptr(t.DevicePointer)
	} else {
		first := unsafe.SliceData(t.Data)
		l.pinner.Pin(first)
		a.Device, a.Address = [2]int{deviceCPU, 0}, uintptr(unsafe.Pointer(first))
	}
	return a.share()
}

// copyOf copies a host tensor.
func copyOf(name string, t engine.Tensor) *array {
	memory := make([]byte, len(t.Data)+alignment)
	skip := -uintptr(unsafe.Pointer(&memory[0])) % alignment
	t.Data = append(memory[skip:skip], t.Data...)
	return newArray(name, t, &lease{})
}

// share adds a holder, who must call drop.
func (a *array) share() *array {
	a.lease.holders.Add(1)
	return a
}

func (a *array) drop() { a.lease.letGo() }

// serve has one method, which copies the array to host memory.
func (a *array) serve(context.Context, *request) (_ any, err error) {
	t := a.tensor
	if t.DevicePointer != 0 {
		if t, err = a.lease.batch.Host(a.Name); err != nil {
			return nil, err
		}
	}
	return delivery{Arrays: []*array{copyOf(a.Name, t)}}, nil
}

func (*array) takeNotes() string { return "" }

func (a *array) dlpack(versioned, copied C.bool) unsafe.Pointer {
	tensor := C.DLTensor{
		data: C.uintptr_t(a.Address), device_type: C.int32_t(a.Device[0]), device_id: C.int32_t(a.Device[1]), ndim: C.int32_t(len(a.Shape)),
		dtype: C.DLDataType{code: typeCodes[strings.TrimRight(string(a.DType), "0123456789")], bits: C.uint8_t(8 * a.DType.Size()), lanes: 1},
	}
	return C.dlpack_capsule(C.uintptr_t(cgo.NewHandle(a.share())), tensor, (*C.int64_t)(unsafe.SliceData(a.Shape)), versioned, copied)
}
