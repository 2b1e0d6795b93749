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
	Uint32   DType = "uint32"
	Int8     DType = "int8"
	Int16    DType = "int16"
	Int32    DType = "int32"
	Int64    DType = "int64"
	Float16  DType = "float16"
	BFloat16 DType = "bfloat16"
	Float32  DType = "float32"
	Float64  DType = "float64"
)

// Size is the number of bytes in one element.
func (d DType) Size() int {
	switch d {
	case Int64, Float64:
		return 8
	case Uint32, Int32, Float32:
		return 4
	case Uint16, Int16, Float16, BFloat16:
		return 2
	default:
		return 1
	}
}

// IsSignedInteger reports whether the type is one of int8 to int64.
func (d DType) IsSignedInteger() bool { return strings.HasPrefix(string(d), "int") }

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

// Number is an Element that has arithmetic.
type Number interface {
	uint8 | uint16 | uint32 | uint64 | int8 | int16 | int32 | int64 | float32 | float64
}

// Element is a Go type that a tensor's memory can be viewed as.
type Element interface{ bool | Number }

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
