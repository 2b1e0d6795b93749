package codec

import "golang.org/x/sys/cpu"

const vectorSize = 32

// gatherShuffles says, for each step, where the bytes of each load go.
var gatherShuffles [9][8][vectorSize]byte

func init() {
	if !cpu.X86.HasAVX2 {
		return
	}
	kernels = kernelSet{gather: gatherAVX2, luma: lumaAVX2, transpose: transposeAVX2}
	for step := range gatherShuffles {
		for load := range step {
			for x := range vectorSize {
				gatherShuffles[step][load][x] = 0x80 // gives zero
				if from := x % 16 * step; from/16 == load {
					gatherShuffles[step][load][x] = byte(from % 16)
				}
			}
		}
	}
}

// gatherAVX2 reads into the spare capacity of src, and finishes in Go where there is none.
func gatherAVX2(dst, src []byte, step int) {
	if step == 1 {
		copy(dst, src)
		return
	}
	vectors := min((len(dst)+vectorSize-1)/vectorSize, cap(src)/(vectorSize*step))
	if vectors > 0 {
		gatherVectors(&dst[0], &src[0], vectors, step, &gatherShuffles[step])
	}
	if done := vectors * vectorSize; done < len(dst) {
		gather(dst[done:], src[done*step:], step)
	}
}

func transposeAVX2(dst, src tile) {
	transposeTile(&dst.pix[dst.start], dst.stride, &src.pix[src.start], src.stride)
}
