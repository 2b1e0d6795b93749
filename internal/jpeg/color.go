package jpeg

// colorModel is what a frame's components mean.
type colorModel int

const (
	modelGray colorModel = iota
	modelYCbCr
	modelRGB
	modelCMYK // stored inverted, as Adobe does: 255 is no ink
	modelYCCK // the inks C, M and Y coded as if they were R, G and B, and an inverted K
)

// convert turns a row of each component into R, G and B. All rows have one length, a whole number of vectors.
func (m colorModel) convert(r, g, b []byte, rows *[maxComponents][]byte) {
	switch m {
	case modelYCbCr:
		convertYCbCr(r, g, b, rows[0], rows[1], rows[2])
	case modelGray:
		copy(r, rows[0])
		copy(g, rows[0])
		copy(b, rows[0])
	case modelRGB:
		copy(r, rows[0])
		copy(g, rows[1])
		copy(b, rows[2])
	case modelCMYK:
		subtractInk(r, rows[0], rows[3], 0xFF)
		subtractInk(g, rows[1], rows[3], 0xFF)
		subtractInk(b, rows[2], rows[3], 0xFF)
	case modelYCCK:
		convertYCbCr(r, g, b, rows[0], rows[1], rows[2])
		subtractInk(r, r, rows[3], 0)
		subtractInk(g, g, rows[3], 0)
		subtractInk(b, b, rows[3], 0)
	}
}

// convertYCbCrPortable applies the equations of JFIF (T.871, clause 7) with 16 fractional bits.
func convertYCbCrPortable(r, g, b, y, cb, cr []byte) {
	const half = 1 << 15
	g, b, y, cb, cr = g[:len(r)], b[:len(r)], y[:len(r)], cb[:len(r)], cr[:len(r)]
	for i := range r {
		luma, blue, red := int32(y[i]), int32(cb[i])-128, int32(cr[i])-128
		r[i] = clampByte(luma + (91881*red+half)>>16)
		g[i] = clampByte(luma + (half-22554*blue-46802*red)>>16)
		b[i] = clampByte(luma + (116130*blue+half)>>16)
	}
}

// subtractInk takes an ink's share from the light that black leaves, as Pillow does.
func subtractInk(dst, ink, light []byte, invert byte) {
	for i := range dst {
		dst[i] = light[i] - byte((int(ink[i]^invert)*int(light[i])+127)/255)
	}
}

func clampByte(x int32) byte {
	if uint32(x) > 255 {
		x = ^x >> 31
	}
	return byte(x)
}
