package kernel

import (
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
)

func colourRows(m pixel.Image, y int) (red, green, blue []byte) {
	return m.Row(0, y), m.Row(1, y), m.Row(2, y)
}

func saturate(dst, source pixel.Image, factor float32) {
	if saturateVectors(dst, source, factor) {
		return
	}
	for y := range source.Height {
		red, green, blue := colourRows(source, y)
		newRed, newGreen, newBlue := colourRows(dst, y)
		for x := range red {
			grey := primitive.Luma(red[x], green[x], blue[x])
			newRed[x] = primitive.Blend(grey, red[x], factor)
			newGreen[x] = primitive.Blend(grey, green[x], factor)
			newBlue[x] = primitive.Blend(grey, blue[x], factor)
		}
	}
}

func turnHue(dst, source pixel.Image, turn uint8) {
	if turnHueVectors(dst, source, turn) {
		return
	}
	for y := range source.Height {
		red, green, blue := colourRows(source, y)
		newRed, newGreen, newBlue := colourRows(dst, y)
		for x := range red {
			hue, saturation, value := toHSV(red[x], green[x], blue[x])
			newRed[x], newGreen[x], newBlue[x] = toRGB(hue+turn, saturation, value)
		}
	}
}

// toHSV rounds where Pillow does, because one step of hue is up to six levels.
func toHSV(red, green, blue uint8) (hue, saturation, value uint8) {
	value = max(red, green, blue)
	least := min(red, green, blue)
	if least == value {
		return 0, 0, value
	}
	// Hue lies to one side of the strongest primary, towards the secondary colour at one sixth of a circle from it.
	primary, ahead, behind := float32(4), red, green
	if red == value {
		primary, ahead, behind = 0, green, blue
	} else if green == value {
		primary, ahead, behind = 2, blue, red
	}
	chroma := float32(value - least)
	shortfall := float32(value-max(ahead, behind)) / chroma
	sixths := primary + 1 - shortfall
	if ahead < behind {
		sixths = primary - 1 + shortfall
	}
	circle := sixths / 6
	if circle < 0 {
		circle++
	}
	return times255(circle), times255(chroma / float32(value)), value
}

// times255 truncates the exact product, which float32 may round up to a whole number.
func times255(x float32) uint8 {
	whole := int32(float32(x * 255))
	if float32(x*256)-float32(whole) < x {
		whole--
	}
	return uint8(whole)
}

func toRGB(hue, saturation, value uint8) (red, green, blue uint8) {
	const sixth = 255
	angle, chroma := 6*int32(hue), int32(value)*int32(saturation)
	away := func(sixths int32) int32 { return max(angle-sixths*sixth, sixths*sixth-angle) }
	level := func(fade int32) uint8 {
		loss := float32(chroma * min(max(fade, 0), sixth))
		return value - uint8(float32(loss*(1.0/(255*sixth)))+0.5)
	}
	return level(2*sixth - away(3)), level(away(2) - sixth), level(away(4) - sixth)
}
