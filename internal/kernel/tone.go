package kernel

import (
	"slices"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
)

func lookUpPlanes(dst, source pixel.Image, tables *[3][256]uint8) {
	for channel := range source.Channels {
		lookUpPlane(dst, source, channel, &tables[channel])
	}
}

func lookUpPlane(dst, source pixel.Image, channel int, table *[256]uint8) {
	for y := range source.Height {
		row := dst.Row(channel, y)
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
	for y := range m.Height {
		red, green, blue := colourRows(m, y)
		for x := range red {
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

func histogram(m pixel.Image, channel int) (counts [256]uint32) {
	for y := range m.Height {
		for _, level := range m.Row(channel, y) {
			counts[level]++
		}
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
	darkest = 255
	for y := range m.Height {
		row := m.Row(channel, y)
		darkest, brightest = min(darkest, slices.Min(row)), max(brightest, slices.Max(row))
	}
	return darkest, brightest
}
