package kernel

import (
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
)

func lookUpPlanes(dst, source pixel.Image, tables *[3][256]uint8) {
	for channel := range source.Channels {
		lookUpPlane(dst, source, channel, &tables[channel])
	}
}

func lookUpPlane(dst, source pixel.Image, channel int, table *[256]uint8) {
	dst, source = joinRows(dst, source)
	for y := range source.Height {
		row := dst.Row(channel, y)
		if lookUpVectors(row, source.Row(channel, y), table) {
			continue
		}
		for x, level := range source.Row(channel, y) {
			row[x] = table[level]
		}
	}
}

func contrast(dst, source pixel.Image, factor float32) {
	var table [256]uint8
	primitive.ContrastTable(&table, sumGrey(source), source.Width*source.Height, factor)
	for channel := range source.Channels {
		lookUpPlane(dst, source, channel, &table)
	}
}

// sumGrey adds up the grey levels of all pixels.
func sumGrey(m pixel.Image) (sum int) {
	if m.Channels == 1 {
		m.PlaneStride = 0 // three equal levels are their own luma
	}
	m = joinDenseRows(m)
	for y := range m.Height {
		red, green, blue := colourRows(m, y)
		part, done := sumGreyVectors(red, m.PlaneStride)
		sum += part
		for x := done; x < len(red); x++ {
			sum += int(primitive.Luma(red[x], green[x], blue[x]))
		}
	}
	return sum
}

func equalize(dst, source pixel.Image) {
	for channel := range source.Channels {
		var table [256]uint8
		counts := histogram(source, channel)
		primitive.EqualizeTable(&table, &counts)
		lookUpPlane(dst, source, channel, &table)
	}
}

// histogram counts neighbours apart, because they are often equal, and one count would have to wait for the other.
func histogram(m pixel.Image, channel int) (counts [256]uint32) {
	var apart [4][256]uint32
	m = joinDenseRows(m)
	for y := range m.Height {
		row := m.Row(channel, y)
		for ; len(row) > 2*len(apart); row = row[2*len(apart):] {
			apart[0][row[0]]++
			apart[1][row[1]]++
			apart[2][row[2]]++
			apart[3][row[3]]++
			apart[0][row[4]]++
			apart[1][row[5]]++
			apart[2][row[6]]++
			apart[3][row[7]]++
		}
		for _, level := range row {
			counts[level]++
		}
	}
	for level := range counts {
		counts[level] += apart[0][level] + apart[1][level] + apart[2][level] + apart[3][level]
	}
	return counts
}

func autocontrast(dst, source pixel.Image) {
	for channel := range source.Channels {
		var table [256]uint8
		darkest, brightest := extremes(source, channel)
		primitive.AutocontrastTable(&table, darkest, brightest)
		lookUpPlane(dst, source, channel, &table)
	}
}

func extremes(m pixel.Image, channel int) (darkest, brightest uint8) {
	m = joinDenseRows(m)
	darkest, brightest, done := extremeVectors(m, channel)
	for y := range m.Height {
		for _, level := range m.Row(channel, y)[done:] {
			darkest, brightest = min(darkest, level), max(brightest, level)
		}
	}
	return darkest, brightest
}
