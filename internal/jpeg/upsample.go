package jpeg

// Interpolation weighs the nearer sample three times as much as the farther, since JFIF centres samples between pixels.
// The rounding biases alternate as libjpeg-turbo's do.

// doubleRowPortable interpolates between two rows and doubles the width. The rows start one sample early.
func doubleRowPortable(dst, near, far []byte, evenBias, oddBias int) {
	near, far = near[:len(dst)/2+2], far[:len(dst)/2+2]
	before, this := 3*int(near[0])+int(far[0]), 3*int(near[1])+int(far[1])
	for i := 2; i < len(near); i++ {
		after := 3*int(near[i]) + int(far[i])
		dst[2*i-4] = byte((3*this + before + evenBias) >> 4)
		dst[2*i-3] = byte((3*this + after + oddBias) >> 4)
		before, this = this, after
	}
}

// blendRows interpolates between two rows.
func blendRows(dst, near, far []byte, bias int) {
	near, far = near[:len(dst)], far[:len(dst)]
	for i := range dst {
		dst[i] = byte((3*int(near[i]) + int(far[i]) + bias) >> 2)
	}
}

// repeatSamples widens a row without interpolating.
func repeatSamples(dst, src []byte, times int) {
	for phase := range times {
		for x, i := phase, 0; x < len(dst); x, i = x+times, i+1 {
			dst[x] = src[i]
		}
	}
}
