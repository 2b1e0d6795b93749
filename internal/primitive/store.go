package primitive

import (
	"math"

	"github.com/x448/float16"

	"github.com/stoker-ml/stoker/internal/tensor"
)

// Layout is the order of an image's dimensions in a tensor.
type Layout string

// The layouts: channels first, or channels last.
const (
	CHW Layout = "chw"
	HWC Layout = "hwc"
)

// Store writes a finished image into its place in a batch.
type Store struct {
	// DType is Uint8, which keeps the levels, or a floating-point type.
	DType  tensor.DType
	Layout Layout
	// A level becomes (level/255 - Mean[channel]) / Std[channel], rounded to float32 after each
	// operation as in torchvision, and then to the nearest even value of DType.
	Mean, Std []float32
	// Table holds the bits of those values, for each channel and level. It is nil for Uint8.
	Table [][256]uint32

	// Views is the number of images in one row of the batch. Zero means one.
	Views int
	// Ragged images differ in size, and are padded with elements whose bits are Padding.
	Ragged  bool
	Padding uint32
}

// Normalize returns the Store for a floating-point type.
func Normalize(dtype tensor.DType, layout Layout, mean, std []float32) *Store {
	table := make([][256]uint32, len(mean))
	for channel := range table {
		for level := range table[channel] {
			value := (float32(level)/255 - mean[channel]) / std[channel]
			table[channel][level] = FloatBits(value, dtype)
		}
	}
	return &Store{DType: dtype, Layout: layout, Mean: mean, Std: std, Table: table}
}

// FloatBits rounds a value to a floating-point type.
func FloatBits(value float32, dtype tensor.DType) uint32 {
	bits := math.Float32bits(value)
	switch dtype {
	case tensor.Float16:
		return uint32(float16.Fromfloat32(value).Bits())
	case tensor.BFloat16:
		return (bits + 0x7fff + bits>>16&1) >> 16
	default:
		return bits
	}
}
