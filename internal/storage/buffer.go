package storage

import (
	"math/bits"
	"sync"
)

// Buffers come in eight sizes to each doubling. One is then within an eighth of what the memory limit counts, and still suits a later read.
const (
	sizeSteps    = 8
	smallestSize = 64
)

var spareBuffers [bits.UintSize * sizeSteps]sync.Pool

// sizeClass rounds a size up, and returns the pool for that.
func sizeClass(size int) (capacity int, spare *sync.Pool) {
	last := max(size, smallestSize) - 1
	shift := bits.Len(uint(last / (2 * sizeSteps)))
	steps := last >> shift
	return (steps + 1) << shift, &spareBuffers[shift*sizeSteps+steps-sizeSteps]
}

// NewBuffer returns memory with any content.
func NewBuffer(size int) []byte {
	capacity, spare := sizeClass(size)
	if buffer, found := spare.Get().(*[]byte); found {
		return (*buffer)[:size]
	}
	return make([]byte, size, capacity)
}

// FreeBuffer takes back what NewBuffer returned, or any other memory that is no longer used.
func FreeBuffer(buffer []byte) {
	if capacity, spare := sizeClass(cap(buffer)); capacity == cap(buffer) {
		spare.Put(&buffer)
	}
}
