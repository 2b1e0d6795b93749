package primitive

// The weights of Luma, in 16 fractional bits: Pillow's for ITU-R BT.601.
const (
	lumaRed   = 19595
	lumaGreen = 38470
	lumaBlue  = 7471
)

// Luma is the grey level of a colour.
func Luma(red, green, blue uint8) uint8 {
	return uint8((lumaRed*uint32(red) + lumaGreen*uint32(green) + lumaBlue*uint32(blue) + 1<<15) >> 16)
}

// Blend is base at factor 0 and level at factor 1, and goes on beyond them. It rounds as Pillow's enhancers do.
func Blend(base, level uint8, factor float32) uint8 {
	return Truncate(float32(base) + float32(factor*float32(int32(level)-int32(base))))
}

// Truncate drops the fraction of a value that fits in int64, and clamps it to the levels.
func Truncate(value float32) uint8 { return uint8(min(max(int64(value), 0), 255)) }

// ContrastTable blends from an image's mean, given the sum of its pixels' Luma, or of its one plane.
func ContrastTable(table *[256]uint8, sum, pixels int, factor float32) {
	blendTable(table, uint8((2*sum+pixels)/(2*pixels)), factor)
}

func blendTable(table *[256]uint8, base uint8, factor float32) {
	for level := range table {
		table[level] = Blend(base, uint8(level), factor)
	}
}

// EqualizeTable flattens a plane's histogram, as Pillow does.
func EqualizeTable(table *[256]uint8, histogram *[256]uint32) {
	var pixels, brightest uint32
	for _, count := range histogram {
		if count > 0 {
			pixels, brightest = pixels+count, count
		}
	}
	step := (pixels - brightest) / 255
	if step == 0 {
		*table = unchanged
		return
	}
	below := step / 2
	for level, count := range histogram {
		table[level] = uint8(min(below/step, 255))
		below += count
	}
}

// AutocontrastTable stretches a plane's range over all levels. Pillow's rounding here is that of float64.
func AutocontrastTable(table *[256]uint8, darkest, brightest uint8) {
	if darkest == brightest {
		*table = unchanged
		return
	}
	scale := 255 / float64(brightest-darkest)
	offset := float64(float64(darkest) * scale)
	for level := range table {
		table[level] = uint8(min(max(int(float64(float64(level)*scale)-offset), 0), 255))
	}
}

var unchanged = func() (table [256]uint8) {
	blendTable(&table, 0, 1)
	return table
}()
