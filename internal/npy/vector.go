package npy

// vectorKernel is the twin in assembly of one common conversion.
type vectorKernel struct {
	from, to Type
	run      func(dst, src *byte, blocks int)
}

// vectorBlock is the number of elements that kernels take at a time.
const vectorBlock = 16

// vectorKernels is empty where the CPU lacks their instructions.
var vectorKernels []vectorKernel

// convertBlocks converts what a kernel can, and returns the rest.
func convertBlocks(dst []byte, to Type, src []byte, from Type) (restOfDst, restOfSrc []byte) {
	if blocks := len(src) / from.Size / vectorBlock; blocks > 0 {
		for _, kernel := range vectorKernels {
			if kernel.from == from && kernel.to == to {
				kernel.run(&dst[0], &src[0], blocks)
				return dst[blocks*vectorBlock*to.Size:], src[blocks*vectorBlock*from.Size:]
			}
		}
	}
	return dst, src
}
