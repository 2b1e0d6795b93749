package codec

import "image"

// convertVP8 turns a lossy frame into RGB with libwebp's results. Go's image.YCbCr would assume full-range levels
// and repeat each chroma sample, where libwebp interpolates the four nearest with weights of 9, 3, 3 and 1.
func convertVP8(rgb []byte, stride int, m *image.YCbCr) {
	width, height := m.Rect.Dx(), m.Rect.Dy()
	for y := range height {
		near, far := y/2*m.CStride, fartherChroma(y, height)*m.CStride
		dst := rgb[y*stride:]
		for x, level := range m.Y[y*m.YStride:][:width] {
			own, other := x/2, fartherChroma(x, width)
			cb := (9*int(m.Cb[near+own]) + 3*(int(m.Cb[near+other])+int(m.Cb[far+own])) + int(m.Cb[far+other]) + 8) >> 4
			cr := (9*int(m.Cr[near+own]) + 3*(int(m.Cr[near+other])+int(m.Cr[far+own])) + int(m.Cr[far+other]) + 8) >> 4

			// Limited-range BT.601, in 14-bit coefficients whose products keep six bits of fraction.
			base := int(level) * 19077 >> 8
			dst[3*x] = clampLevel(base + cr*26149>>8 - 14234)
			dst[3*x+1] = clampLevel(base - cb*6419>>8 - cr*13320>>8 + 8708)
			dst[3*x+2] = clampLevel(base + cb*33050>>8 - 17685)
		}
	}
}

// fartherChroma is the second nearest chroma sample to a pixel, along an axis of the given length.
func fartherChroma(position, length int) int {
	return min(max(position/2+position%2*2-1, 0), (length-1)/2)
}

func clampLevel(sixtyFourths int) byte { return byte(min(max(sixtyFourths>>6, 0), 255)) }
