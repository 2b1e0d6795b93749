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

func transposeAVX2(dst, src plane, width, height int) {
	const tile = 16
	if min(width, height) < tile {
		transpose(dst, src, width, height)
		return
	}
	run := func(x, y, tiles int) {
		transposeTiles(&dst.pix[dst.offset(x, y)], dst.stride, &src.pix[src.offset(y, x)], src.stride, tiles)
	}
	// The last tile of each row and column overlaps its neighbour.
	for top := 0; top < height; top += tile {
		y := min(top, height-tile)
		run(0, y, width/tile)
		if width%tile != 0 {
			run(width-tile, y, 1)
		}
	}
}
