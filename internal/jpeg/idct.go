package jpeg

import "math"

// block is 8x8 coefficients, each at the place that blockPlace gives.
type block [64]int16

// pairedRank orders the frequencies 0, 4, 2, 6, 1, 3, 5, 7: the pairs that the inverse DCT multiplies and adds at once.
var pairedRank = [8]int{0, 4, 2, 5, 1, 6, 3, 7}

// blockPlace interleaves paired rows, so that the vector code needs no shuffle before its first pass and few after it.
func blockPlace(row, column int) int {
	return pairedRank[row]/2*16 + pairedRank[column]*2 + pairedRank[row]%2
}

// zigzag gives the place of each coefficient in the order of coding (figure A.6).
var zigzag = func() (places [64]uint8) {
	k := 0
	for diagonal := range 15 {
		for i := max(0, diagonal-7); i <= min(diagonal, 7); i++ {
			row, column := i, diagonal-i
			if diagonal%2 == 0 {
				row, column = column, row
			}
			places[k] = uint8(blockPlace(row, column))
			k++
		}
	}
	return places
}()

// basis holds the weight of each frequency in the first half of a transform's outputs (A.3.3), with 13 fractional bits.
// The second half mirrors the first, with the odd frequencies negated.
type basis [4][8]int32

// fullBasis is Loeffler, Ligtenberg and Moschytz's factorization multiplied out. Its twelve factors are rounded
// first, as in libjpeg's accurate transform, which is why equal cosines differ in their last digit.
var fullBasis = basis{
	{8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260},
	{8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436},
	{8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633},
	{8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363},
}

// bases holds the basis for each block size. A reduced output is the mean of the full outputs that it covers.
var bases = [9]basis{8: fullBasis, 4: reducedBasis(2), 2: reducedBasis(4)}

func reducedBasis(reduce int) (b basis) {
	for x := range 4 / reduce {
		for u := range 8 {
			for _, weights := range fullBasis[x*reduce:][:reduce] {
				b[x][u] += weights[u]
			}
			b[x][u] /= int32(reduce)
		}
	}
	return b
}

// The first pass keeps two fractional bits. The second drops them, and divides by 8.
const (
	columnShift = 13 - 2
	rowShift    = 13 + 2 + 3
)

// blockRun is the blocks of one component in consecutive MCUs.
type blockRun struct {
	blocks  []block // from the first MCU's first block of this component
	dst     []byte
	quant   *block
	stride  int // of dst
	mcus    int
	mcuStep int // blocks from one MCU to the next
	h, v    int
	size    int   // samples along a block's side
	dc      int16 // the predictor
	carry   int16 // all ones if each DC coefficient is a difference from the one before, or else zero
}

// transformPortable turns the blocks into samples, and leaves them zero.
func (r *blockRun) transformPortable() {
	for mcu := range r.mcus {
		blocks := r.blocks[mcu*r.mcuStep:]
		for y := range r.v {
			for x := range r.h {
				b := &blocks[y*r.h+x]
				b[0] += r.dc
				r.dc = b[0] & r.carry
				inverseDCT(r.dst[(y*r.stride+mcu*r.h+x)*r.size:], r.stride, b, r.quant, r.size)
				*b = block{}
			}
		}
	}
}

// inverseDCT wraps and saturates where the vector code does, which matters only for damaged data.
func inverseDCT(dst []byte, stride int, b, quant *block, size int) {
	if size == 1 || [63]int16(b[1:]) == [63]int16{} {
		flat := clampByte((int32(b[0]*quant[0])+4)>>3 + 128)
		for y := range size {
			for x := range size {
				dst[y*stride+x] = flat
			}
		}
		return
	}
	var rows [8][8]int32
	var in, out [8]int32
	for column := range 8 {
		for row := range 8 {
			place := blockPlace(row, column) & 63
			in[row] = int32(b[place] * quant[place])
		}
		transform(&out, &in, size, columnShift)
		for y, value := range out[:size] {
			rows[y][column] = min(max(value, math.MinInt16), math.MaxInt16)
		}
	}
	for y := range size {
		transform(&out, &rows[y], size, rowShift)
		for x, value := range out[:size] {
			dst[y*stride+x] = clampByte(value + 128)
		}
	}
}

func transform(out, in *[8]int32, size int, shift uint) {
	for x := range size / 2 {
		w := &bases[size][x]
		even := w[0]*in[0] + w[2]*in[2] + w[4]*in[4] + w[6]*in[6] + 1<<(shift-1)
		odd := w[1]*in[1] + w[3]*in[3] + w[5]*in[5] + w[7]*in[7]
		out[x], out[size-1-x] = (even+odd)>>shift, (even-odd)>>shift
	}
}
