package kernel

import (
	"math/bits"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/sizing"
	"github.com/stoker-ml/stoker/internal/tensor"
)

const (
	// step is how many pixels the kernels that write a result take at a time.
	step = 32

	// maxShrink bounds the vertical ratio, and so the ring's size. Within it, the rounding errors of
	// positive weights cannot add up to half a level, and their sums need no clamp.
	maxShrink = 256

	cacheLine = 64
)

var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasF16C

// vector resamples with AVX2. The horizontal pass fills a small ring of rows that stays in cache, block by block,
// and the vertical pass follows close behind. The ring holds a dword per level, ready to multiply.
type vector struct {
	picker picker
	across across
	ring   []int32
	held   []int // the block of source rows in each part of the ring
	bands  []band
	warper
}

// band is a range of output rows, and the blocks of source rows that they mix, which fit in the ring together.
type band struct{ from, to, firstBlock, lastBlock int }

// target is where the vertical pass writes. The image's strides count bytes, whatever the type.
type target struct {
	pixel.Image
	store  *primitive.Store
	stream bool
}

var keepLevels = &primitive.Store{DType: tensor.Uint8}

func vectorizes(pass *primitive.Resample) bool {
	return useAVX2 && pass.Y.Span <= maxShrink*pass.Y.Scaled
}

// fuses reports whether render can do a pass and its store in one sweep.
func (*vector) fuses(pass *primitive.Resample, store *primitive.Store) bool {
	return vectorizes(pass) && (pass.X.Scales() || pass.Y.Scales()) && store.Layout != primitive.HWC && pass.X.Length%step == 0
}

func (v *vector) render(dst []byte, source pixel.Image, x, y *primitive.Taps, filter primitive.Filter, store *primitive.Store) {
	planes := pixel.Image{Width: len(x.First), Height: len(y.First), Channels: source.Channels}
	planes.Stride = planes.Width * store.DType.Size()
	planes.PlaneStride = planes.Stride * planes.Height
	planes.Pix = dst[:planes.PlaneStride*planes.Channels]
	v.filter(target{planes, store, streams(planes.Pix)}, source, x, y, filter)
}

// resample reports whether it did the work.
func (v *vector) resample(dst, source pixel.Image, x, y *primitive.Taps, pass *primitive.Resample) bool {
	switch {
	case !vectorizes(pass):
		return false
	case x.Count == 1 && y.Count == 1 && v.picker.prepare(x):
		v.picker.pick(dst, source, y)
	default:
		v.filter(target{Image: dst, store: keepLevels}, source, x, y, pass.Filter)
	}
	return true
}

func (v *vector) filter(dst target, source pixel.Image, x, y *primitive.Taps, filter primitive.Filter) {
	overshoots := filter == primitive.Bicubic || filter == primitive.Lanczos
	v.across.prepare(x, source.Width, overshoots)

	// Powers of two let a mask wrap the ring.
	blockRows := v.across.blockRows
	ringRows, stride := powerOfTwo(y.Count+blockRows-1), powerOfTwo(max(dst.Width, step))
	ring := aligned(&v.ring, ringRows*stride)
	v.held = sizing.Resize(v.held, ringRows/blockRows)
	v.cutBands(y, blockRows)

	mixDown := encoders[dst.store.DType].mixDown
	for channel := range source.Channels {
		var mean, std float32
		if dst.store.DType != tensor.Uint8 {
			mean, std = dst.store.Mean[channel], dst.store.Std[channel]
		}
		for part := range v.held {
			v.held[part] = -1
		}
		for _, band := range v.bands {
			for block := band.firstBlock; block <= band.lastBlock; block++ {
				if part := block & (len(v.held) - 1); v.held[part] != block {
					v.held[part] = block
					v.across.mix(ring[part*blockRows*stride:], stride, &source, channel, block*blockRows)
				}
			}
			mixDown(&dst.Pix[channel*dst.PlaneStride+band.from*dst.Stride], dst.Stride, dst.Width, ring, stride,
				y.First[band.from:band.to], &y.Weights[band.from*y.Count], y.Count, mean, std, overshoots, dst.stream)
		}
	}
	if dst.stream {
		storeFence()
	}
}

func (v *vector) cutBands(y *primitive.Taps, blockRows int) {
	shift := bits.TrailingZeros(uint(blockRows))
	v.bands = v.bands[:0]
	low, high, from := int(y.First[0])>>shift, 0, 0
	for row, first := range y.First {
		firstBlock, lastBlock := int(first)>>shift, (int(first)+y.Count-1)>>shift
		if max(high, lastBlock)-min(low, firstBlock) >= len(v.held) {
			v.bands = append(v.bands, band{from, row, low, high})
			low, high, from = firstBlock, lastBlock, row
		}
		low, high = min(low, firstBlock), max(high, lastBlock)
	}
	v.bands = append(v.bands, band{from, len(y.First), low, high})
}

func powerOfTwo(atLeast int) int { return 1 << bits.Len(uint(atLeast-1)) }

// aligned returns n dwords of memory that start a cache line, so that no vector straddles two.
func aligned(memory *[]int32, n int) []int32 {
	*memory = sizing.Resize(*memory, n+cacheLine/4)
	return (*memory)[-address(*memory)%cacheLine/4:][:n]
}

func address[T any](s []T) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }
