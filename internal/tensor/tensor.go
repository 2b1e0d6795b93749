// Package tensor describes dense arrays in host or device memory.
package tensor

import (
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

// DType is the type of a tensor's elements, by its NumPy and PyTorch name.
type DType string

// The element types.
const (
	Bool     DType = "bool"
	Uint8    DType = "uint8"
	Uint16   DType = "uint16"
	Int64    DType = "int64"
	Float16  DType = "float16"
	BFloat16 DType = "bfloat16"
	Float32  DType = "float32"
)

// Size is the number of bytes in one element.
func (d DType) Size() int {
	switch d {
	case Int64:
		return 8
	case Float32:
		return 4
	case Uint16, Float16, BFloat16:
		return 2
	default:
		return 1
	}
}

// Varies stands in a Shape for a length that is known only once a sample has been read.
const Varies = -1

// Shape lists a tensor's lengths, outermost first.
type Shape []int

// Elements is the product of the lengths, or Varies if one of them does.
func (s Shape) Elements() int {
	n := 1
	for _, length := range s {
		if length == Varies {
			return Varies
		}
		n *= length
	}
	return n
}

// Admits reports whether a sample's shape fits this declared one.
func (s Shape) Admits(actual Shape) bool {
	return slices.EqualFunc(s, actual, func(declared, length int) bool { return declared == length || declared == Varies })
}

func (s Shape) String() string {
	lengths := make([]string, len(s))
	for i, length := range s {
		lengths[i] = strconv.Itoa(length)
		if length == Varies {
			lengths[i] = "?"
		}
	}
	return "[" + strings.Join(lengths, ", ") + "]"
}

// Tensor is a dense array in row-major order. Either Data or DevicePointer is set.
type Tensor struct {
	DType DType
	Shape Shape
	// Data is the elements in host memory.
	Data []byte
	// DevicePointer is the elements' CUdeviceptr, in the device's primary context.
	DevicePointer uint64
}

// Element is a Go type that a tensor's memory can be viewed as.
type Element interface {
	bool | uint8 | uint16 | int32 | uint32 | int64 | float32
}

// View returns the memory of data as elements of type T, without copying.
func View[T Element](data []byte) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(element)))
}

// Bytes returns the memory of elements, without copying.
func Bytes[T Element](elements []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(elements))), len(elements)*int(unsafe.Sizeof(element)))
}
