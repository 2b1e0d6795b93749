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
	var rows [8][8]int32 // the first pass's results
	for column, rank := range pairedRank {
		c, q := (*[50]int16)(b[2*rank:]), (*[50]int16)(quant[2*rank:]) // see blockPlace
		if c[0]|c[1]|c[16]|c[17]|c[32]|c[33]|c[48]|c[49] == 0 {
			continue
		}
		var out [8]int32
		transform(&out, size, 1<<(columnShift-1), int32(c[0]*q[0]), int32(c[32]*q[32]), int32(c[16]*q[16]), int32(c[33]*q[33]),
			int32(c[1]*q[1]), int32(c[48]*q[48]), int32(c[17]*q[17]), int32(c[49]*q[49]))
		for y, value := range out[:size] {
			if value >>= columnShift; value != int32(int16(value)) {
				value = min(max(value, math.MinInt16), math.MaxInt16)
			}
			rows[y][column] = value
		}
	}
	for y := range size {
		var out [8]int32
		in, samples := &rows[y], dst[y*stride:][:size]
		transform(&out, size, 1<<(rowShift-1), in[0], in[1], in[2], in[3], in[4], in[5], in[6], in[7])
		for x, value := range out[:size] {
			samples[x] = clampByte(value>>rowShift + 128)
		}
	}
}

// transform weighs the frequencies f0 to f7 of one line.
func transform(out *[8]int32, size int, rounding, f0, f1, f2, f3, f4, f5, f6, f7 int32) {
	if size == 8 { // fullBasis in its factored form, which takes fewer multiplications
		sum, difference, rotated := rounding+(f0+f4)<<13, rounding+(f0-f4)<<13, 4433*(f2+f6)
		outer, inner := rotated+6270*f2, rotated-15137*f6
		all := 9633 * (f1 + f3 + f5 + f7)
		p15, p37, p17, p35 := all-3196*(f1+f5), all-16069*(f3+f7), -7373*(f1+f7), -20995*(f3+f5)
		odd0, odd1, odd2, odd3 := 12299*f1+p15+p17, 25172*f3+p37+p35, 16819*f5+p15+p35, 2446*f7+p37+p17
		out[0], out[7], out[3], out[4] = sum+outer+odd0, sum+outer-odd0, sum-outer+odd3, sum-outer-odd3
		out[1], out[6], out[2], out[5] = difference+inner+odd1, difference+inner-odd1, difference-inner+odd2, difference-inner-odd2
		return
	}
	basis := &bases[size]
	rounding += f0 * basis[0][0]
	for x := range size / 2 {
		w := &basis[x&3]
		even, odd := rounding+w[2]*f2+w[4]*f4+w[6]*f6, w[1]*f1+w[3]*f3+w[5]*f5+w[7]*f7
		out[x&7], out[(size-1-x)&7] = even+odd, even-odd
	}
}
