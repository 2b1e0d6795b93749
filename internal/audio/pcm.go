package audio

import (
	"encoding/binary"
	"math"

	"github.com/stoker-ml/stoker/internal/fault"
)

// encoding is how interleaved little-endian samples are stored.
type encoding struct {
	width    int // in bytes
	bits     int // of which the low ones are used
	float    bool
	unsigned bool
}

// blockLength keeps a block in cache between converting it and mixing it.
const blockLength = 4096

// scale maps signed integers of that many bits to [-1, 1).
func scale(bits int) float32 { return 1 / float32(int64(1)<<(bits-1)) }

// addInterleaved adds the whole frames in data.
func (c *clip) addInterleaved(data []byte, e encoding) error {
	stride := e.width * c.channels
	for ; len(data) >= stride; data = data[min(len(data), blockLength*stride):] {
		valid := true
		err := c.add(min(len(data)/stride, blockLength), func(channel int, samples []float32) {
			e.convert(samples, data[channel*e.width:], stride)
			valid = valid && (!e.float || withinRange(samples))
		})
		if err != nil {
			return err
		}
		if !valid {
			return fault.Corrupt.Errorf("the clip has samples that are NaN, infinite or beyond %g", largestSample)
		}
	}
	return nil
}

// largestSample admits 32-bit integers stored as floats, and keeps sums and powers finite.
const largestSample = 1e10

func withinRange(samples []float32) bool {
	for _, sample := range samples {
		if math.Float32bits(sample)&math.MaxInt32 > math.Float32bits(largestSample) {
			return false
		}
	}
	return true
}

// convert reads a sample every stride bytes.
func (e encoding) convert(dst []float32, src []byte, stride int) {
	order, unit := binary.LittleEndian, scale(e.bits)
	switch {
	case e.float && e.width == 8:
		for i := range dst {
			dst[i] = float32(math.Float64frombits(order.Uint64(src[i*stride:])))
		}
	case e.float:
		for i := range dst {
			dst[i] = math.Float32frombits(order.Uint32(src[i*stride:]))
		}
	case e.unsigned:
		for i := range dst {
			dst[i] = float32(int(src[i*stride])-128) * unit
		}
	case e.width == 1:
		for i := range dst {
			dst[i] = float32(int8(src[i*stride])) * unit
		}
	case e.width == 2:
		kernels.fromInt16(dst, src, stride, unit)
	case e.width == 3:
		for i := range dst {
			sample := src[i*stride:][:3]
			dst[i] = float32(int32(order.Uint16(sample))|int32(int8(sample[2]))<<16) * unit
		}
	default:
		for i := range dst {
			dst[i] = float32(int32(order.Uint32(src[i*stride:]))) * unit
		}
	}
}
