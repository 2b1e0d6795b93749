package primitive

import (
	"image"
	"math/bits"

	"github.com/stoker-ml/stoker/internal/random"
)

// Noise makes element i, counted densely in the order CHW, Truncate(level + (Offset + Scale*Normal(Key, i))).
type Noise struct {
	Offset, Scale float32
	Key           uint64
}

// Erase replaces what lies in Box, which is inside the image and not empty.
type Erase struct {
	Box image.Rectangle
	// Value is each plane's level, or its value in the tensor.
	Value [3]float32
	// If Random, element i of Box, counted densely in the order CHW, takes the level Uniform(Key, i)
	// or the value Normal(Key, i) instead.
	Random bool
	Key    uint64
}

// Uniform is the i-th of a key's random levels.
func Uniform(key uint64, i int) uint8 { return uint8(splitMix(key, i)) }

// Normal is the i-th of a key's standard normal values. It counts the heads among 48 coins, and adds two bytes
// that fill the gaps between the counts. That needs neither a table nor a logarithm.
func Normal(key uint64, i int) float32 {
	const mean, deviation = 24<<8 + 255, 892.9471 // the root of 12<<16 + (1<<16-1)/6
	coins := splitMix(key, i)
	sum := int32(bits.OnesCount64(coins>>16))<<8 + int32(coins>>8&0xff) + int32(coins&0xff)
	return float32(float32(sum-mean) * (1 / deviation))
}

// splitMix is the i-th output of Steele, Lea and Flood's SplitMix64.
func splitMix(seed uint64, i int) uint64 {
	return random.Mix(seed + uint64(i+1)*0x9e3779b97f4a7c15)
}
