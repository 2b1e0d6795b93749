package npy

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/x448/float16"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// TypeOf is how a tensor stores its elements, which must not be bfloat16.
func TypeOf(dtype tensor.DType) Type { return Type{Kind: dtype[0], Size: dtype.Size()} }

// Append appends the numbers in row-major order, as dtype. Floats are rounded to a narrower float,
// but a number that an integer or a bool cannot hold exactly is a bad sample.
func (a Array) Append(out []byte, dtype tensor.DType) ([]byte, error) {
	target := TypeOf(dtype)
	if target == a.Type && !a.Fortran && a.Kind != 'b' {
		return append(out, a.Data...), nil
	}
	count := len(a.Data) / a.Size
	out = slices.Grow(out, count*target.Size+8)
	for i := range count {
		bits, err := a.number(a.storedAt(i)).as(dtype, target)
		if err != nil {
			return nil, err
		}
		out = binary.LittleEndian.AppendUint64(out, bits)[:len(out)+target.Size]
	}
	return out, nil
}

// storedAt is where the i-th element in row-major order is stored.
func (a Array) storedAt(i int) (at int) {
	if !a.Fortran {
		return i
	}
	for _, length := range slices.Backward(a.Shape) {
		at, i = at*length+i%length, i/length
	}
	return at
}

// number has its value in real, rounded if need be, and also in whole if an int64 holds it exactly.
type number struct {
	real    float64
	whole   int64
	isWhole bool
}

func (a Array) number(at int) number {
	var stored [8]byte
	if copy(stored[:], a.Data[at*a.Size:][:a.Size]); a.BigEndian {
		slices.Reverse(stored[:a.Size])
	}
	bits := binary.LittleEndian.Uint64(stored[:])
	switch unused := 64 - 8*a.Size; {
	case a.Kind == 'i':
		whole := int64(bits<<unused) >> unused
		return number{float64(whole), whole, true}
	case a.Kind == 'u':
		return number{float64(bits), int64(bits), bits <= math.MaxInt64}
	case a.Kind == 'b':
		return fromReal(float64(min(bits, 1)))
	case a.Size == 2:
		return fromReal(float64(float16.Frombits(uint16(bits)).Float32()))
	case a.Size == 4:
		return fromReal(float64(math.Float32frombits(uint32(bits))))
	}
	return fromReal(math.Float64frombits(bits))
}

func fromReal(real float64) number {
	return number{real, int64(real), real == math.Trunc(real) && math.Abs(real) < 1<<63}
}

// as returns the bits of the number in another type.
func (n number) as(dtype tensor.DType, target Type) (uint64, error) {
	switch {
	case dtype == tensor.Float32:
		return uint64(math.Float32bits(float32(n.real))), nil
	case dtype == tensor.Float16:
		return uint64(float16.Fromfloat32(float32(n.real))), nil
	case !n.isWhole, target.Kind == 'u' && n.whole>>(8*target.Size) != 0, target.Kind == 'b' && n.whole>>1 != 0:
		return 0, fault.Unsupported.Errorf("%s cannot hold %v", dtype, n.real)
	}
	return uint64(n.whole), nil
}
