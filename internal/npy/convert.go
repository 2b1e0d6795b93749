package npy

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/x448/float16"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/sizing"
	"github.com/stoker-ml/stoker/internal/strided"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// Append appends the numbers in row-major order, as dtype. Numbers are rounded to the nearest float, but one that
// an integer or a bool cannot hold exactly is a bad sample. Unless dtype is wider, Data may lie in the room after out.
func (a Array) Append(out []byte, dtype tensor.DType) ([]byte, error) {
	size := len(a.Data) / a.Size * dtype.Size()
	out = slices.Grow(out, size)[:len(out)+size]
	if !a.Fortran && !a.BigEndian {
		return out, convert(out[len(out)-size:], dtype, a.Data, a.Type)
	}
	scratch := spareScratch.Get().(*[]byte)
	defer spareScratch.Put(scratch)
	*scratch = sizing.Resize(*scratch, len(a.Data))
	a.straighten(*scratch)
	return out, convert(out[len(out)-size:], dtype, *scratch, Type{Kind: a.Kind, Size: a.Size})
}

// Bits is one number as an element of dtype.
func Bits(number float64, dtype tensor.DType) (uint64, error) {
	var element [8]byte
	err := convertNumbers(element[:], dtype, []float64{number}, false)
	return binary.LittleEndian.Uint64(element[:]), err
}

var spareScratch = sync.Pool{New: func() any { return new([]byte) }}

// straighten copies the numbers in row-major order and little-endian.
func (a Array) straighten(dst []byte) {
	if a.Fortran {
		var room strided.Room
		axes, stride := room.Whole(a.Shape), 1
		for i := range axes {
			axes[i].Stride, stride = stride, stride*axes[i].Stored
		}
		strided.Copy(dst, a.Data, a.Size, axes, strided.Outside{})
	} else {
		copy(dst, a.Data)
	}
	for at := 0; a.BigEndian && at < len(dst); at += a.Size {
		slices.Reverse(dst[at:][:a.Size])
	}
}

func convert(dst []byte, dtype tensor.DType, src []byte, from Type) error {
	to := TypeOf(dtype)
	if to == from && to.Kind != 'b' {
		copy(dst, src)
		return nil
	}
	dst, src = convertBlocks(dst, to, src, from)
	return convertPortably(dst, dtype, src, from)
}

func convertPortably(dst []byte, dtype tensor.DType, src []byte, from Type) error {
	to := TypeOf(dtype)
	fits := from.Size < to.Size && (from.Kind == 'u' || from.Kind == 'i' && to.Kind == 'i')
	switch from {
	case Type{Kind: 'u', Size: 1}:
		return convertNumbers(dst, dtype, src, fits)
	case Type{Kind: 'u', Size: 2}:
		return convertNumbers(dst, dtype, tensor.View[uint16](src), fits)
	case Type{Kind: 'u', Size: 4}:
		return convertNumbers(dst, dtype, tensor.View[uint32](src), fits)
	case Type{Kind: 'u', Size: 8}:
		return convertNumbers(dst, dtype, tensor.View[uint64](src), fits)
	case Type{Kind: 'i', Size: 1}:
		return convertNumbers(dst, dtype, tensor.View[int8](src), fits)
	case Type{Kind: 'i', Size: 2}:
		return convertNumbers(dst, dtype, tensor.View[int16](src), fits)
	case Type{Kind: 'i', Size: 4}:
		return convertNumbers(dst, dtype, tensor.View[int32](src), fits)
	case Type{Kind: 'i', Size: 8}:
		return convertNumbers(dst, dtype, tensor.View[int64](src), fits)
	case Type{Kind: 'f', Size: 4}:
		return convertNumbers(dst, dtype, tensor.View[float32](src), fits)
	case Type{Kind: 'f', Size: 8}:
		return convertNumbers(dst, dtype, tensor.View[float64](src), fits)
	}
	return convertByFloat32(dst, dtype, src, from)
}

// convertByFloat32 is for bools and 16-bit floats, which Go cannot compute with.
func convertByFloat32(dst []byte, dtype tensor.DType, src []byte, from Type) error {
	var room [256]float32
	for len(src) > 0 {
		floats := room[:min(len(room), len(src)/from.Size)]
		switch halves := tensor.View[uint16](src); from.Kind {
		case 'b':
			for i := range floats {
				floats[i] = float32(min(src[i], 1))
			}
		case brainFloat:
			for i := range floats {
				floats[i] = math.Float32frombits(uint32(halves[i]) << 16)
			}
		default:
			for i := range floats {
				floats[i] = float16.Frombits(halves[i]).Float32()
			}
		}
		if err := convertNumbers(dst, dtype, floats, from.Kind == 'b'); err != nil {
			return err
		}
		dst, src = dst[len(floats)*dtype.Size():], src[len(floats)*from.Size:]
	}
	return nil
}

// convertNumbers need not check integers if it is told that every number fits.
func convertNumbers[S tensor.Number](dst []byte, dtype tensor.DType, src []S, fits bool) error {
	switch dtype {
	case tensor.Bool:
		return toIntegers(dst, src, dtype, 0, 1, fits)
	case tensor.Uint8:
		return toIntegers(dst, src, dtype, 0, math.MaxUint8, fits)
	case tensor.Uint16:
		return toIntegers(tensor.View[uint16](dst), src, dtype, 0, math.MaxUint16, fits)
	case tensor.Uint32:
		return toIntegers(tensor.View[uint32](dst), src, dtype, 0, math.MaxUint32, fits)
	case tensor.Int8:
		return toIntegers(tensor.View[int8](dst), src, dtype, math.MinInt8, math.MaxInt8, fits)
	case tensor.Int16:
		return toIntegers(tensor.View[int16](dst), src, dtype, math.MinInt16, math.MaxInt16, fits)
	case tensor.Int32:
		return toIntegers(tensor.View[int32](dst), src, dtype, math.MinInt32, math.MaxInt32, fits)
	case tensor.Int64:
		return toIntegers(tensor.View[int64](dst), src, dtype, math.MinInt64, math.MaxInt64, fits)
	case tensor.Float32:
		castAll(tensor.View[float32](dst), src)
	case tensor.Float64:
		castAll(tensor.View[float64](dst), src)
	default:
		halves := tensor.View[uint16](dst)
		for i, number := range src {
			narrow := roundToOdd(float64(number))
			if halves[i] = uint16(primitive.FloatBits(narrow, dtype)); dtype == tensor.BFloat16 && math.IsNaN(float64(narrow)) {
				halves[i] = uint16(math.Float32bits(narrow) >> 16) // rounding could carry a full payload over into the sign
			}
		}
	}
	return nil
}

func toIntegers[D, S tensor.Number](dst []D, src []S, dtype tensor.DType, least, most D, fits bool) error {
	if fits {
		castAll(dst, src)
		return nil
	}
	isFloat := S(1)/2 != 0
	for i, number := range src {
		whole := D(number)
		beyond := isFloat && (float64(number) < float64(least) || float64(number) >= float64(most)+1) // where whole depends on the CPU
		if beyond || S(whole) != number || (whole < 0) != (number < 0) || whole > most {
			return fault.Unsupported.Errorf("%s cannot hold %v", dtype, number)
		}
		dst[i] = whole
	}
	return nil
}

func castAll[D, S tensor.Number](dst []D, src []S) {
	at := 0
	for ; at+8 <= len(src); at += 8 {
		d, s := (*[8]D)(dst[at:at+8]), (*[8]S)(src[at:at+8])
		d[0], d[1], d[2], d[3] = D(s[0]), D(s[1]), D(s[2]), D(s[3])
		d[4], d[5], d[6], d[7] = D(s[4]), D(s[5]), D(s[6]), D(s[7])
	}
	for ; at < len(src); at++ {
		dst[at] = D(src[at])
	}
}

// roundToOdd narrows a number so that rounding it again, to 16 bits, is the same as rounding it once.
func roundToOdd(number float64) float32 {
	narrow := float32(number)
	switch bits := math.Float32bits(narrow); {
	case float64(narrow) == number, math.IsNaN(number):
		return narrow
	case math.Abs(float64(narrow)) > math.Abs(number):
		return math.Float32frombits((bits - 1) | 1)
	default:
		return math.Float32frombits(bits | 1)
	}
}
