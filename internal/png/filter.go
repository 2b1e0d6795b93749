package png

// The filter types of section 9.2.
const (
	filterNone = iota
	filterSub
	filterUp
	filterAverage
	filterPaeth
	filterCount
)

// A filterKernel fills dst from the start of src, given the row above and the bytes per pixel.
// It may read and write the slack of each.
type filterKernel func(dst, src, above []byte, step int)

var portableFilters = [filterCount]filterKernel{undoNone, undoSub, undoUp, undoAverage, undoPaeth}

// filters are the fastest kernels that this processor runs.
var filters = portableFilters

func undoNone(dst, src, _ []byte, _ int) { copy(dst, src) }

func undoSub(dst, src, _ []byte, step int) {
	for lane := range step {
		var left byte
		for i := lane; i < len(dst); i += step {
			left += src[i]
			dst[i] = left
		}
	}
}

func undoUp(dst, src, above []byte, _ int) {
	for i := range dst {
		dst[i] = src[i] + above[i]
	}
}

func undoAverage(dst, src, above []byte, step int) {
	for lane := range step {
		var left byte
		for i := lane; i < len(dst); i += step {
			left = src[i] + byte((int(left)+int(above[i]))>>1)
			dst[i] = left
		}
	}
}

func undoPaeth(dst, src, above []byte, step int) {
	for lane := range step {
		var left, corner int
		for i := lane; i < len(dst); i += step {
			up := int(above[i])
			dst[i] = src[i] + byte(paeth(left, up, corner))
			left, corner = int(dst[i]), up
		}
	}
}

// paeth is the predictor of section 9.4 without its absolute values: the corner wins only while it lies
// in the middle third between its neighbours, and otherwise the neighbour farther from it does.
func paeth(left, up, corner int) int {
	low, high := min(left, up), max(left, up)
	pivot := 3*corner - left - up
	prediction := corner
	if pivot >= high {
		prediction = low
	}
	if pivot <= low {
		prediction = high
	}
	return prediction
}
