package codec

// kernelSet holds the loops that have SIMD twins. Each dst is a row of an image from pixel.Layout,
// or a tile of one.
type kernelSet struct {
	// gather takes every step'th byte of src, for a step of up to 8.
	gather func(dst, src []byte, step int)
	// luma mixes three rows of an image.
	luma func(dst, red, green, blue []byte)
	// transpose writes the columns of a tile of src as the rows of dst.
	transpose func(dst, src tile)
}

// tileSize is the side of a tile.
const tileSize = 16

// tile is a place in a plane. With a negative stride, its rows run upwards.
type tile struct {
	pix           []byte
	start, stride int
}

var portableKernels = kernelSet{
	gather:    gather,
	luma:      luma,
	transpose: func(dst, src tile) { transpose(dst, src, tileSize, tileSize) },
}

// kernels are the fastest that this processor runs.
var kernels = portableKernels

func gather(dst, src []byte, step int) {
	for x := range dst {
		dst[x] = src[x*step]
	}
}

// luma uses the weights of ITU-R BT.601 in 16 bits, as Pillow does.
func luma(dst, red, green, blue []byte) {
	for x := range dst {
		dst[x] = byte((19595*uint32(red[x]) + 38470*uint32(green[x]) + 7471*uint32(blue[x]) + 1<<15) >> 16)
	}
}

// transpose takes the width and height of dst.
func transpose(dst, src tile, width, height int) {
	for y := range height {
		row := dst.pix[dst.start+y*dst.stride:][:width]
		for x := range row {
			row[x] = src.pix[src.start+x*src.stride+y]
		}
	}
}
