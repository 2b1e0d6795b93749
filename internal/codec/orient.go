package codec

import (
	"encoding/binary"
	"image"

	"github.com/stoker-ml/stoker/internal/pixel"
)

// orientation makes a stored image upright: reverse its axes as needed, and then exchange them.
type orientation struct{ reverseX, reverseY, transpose bool }

// orientations are the values of the EXIF tag.
var orientations = [...]orientation{
	2: {reverseX: true},
	3: {reverseX: true, reverseY: true},
	4: {reverseY: true},
	5: {transpose: true},
	6: {reverseY: true, transpose: true},
	7: {reverseX: true, reverseY: true, transpose: true},
	8: {reverseX: true, transpose: true},
}

// swap takes a size from either frame to the other.
func (o orientation) swap(p image.Point) image.Point {
	if o.transpose {
		return image.Pt(p.Y, p.X)
	}
	return p
}

// storedWindow finds an upright window in an image that is stored with the given size.
func (o orientation) storedWindow(upright image.Rectangle, size image.Point) image.Rectangle {
	w := image.Rectangle{Min: o.swap(upright.Min), Max: o.swap(upright.Max)}
	if o.reverseX {
		w.Min.X, w.Max.X = size.X-w.Max.X, size.X-w.Min.X
	}
	if o.reverseY {
		w.Min.Y, w.Max.Y = size.Y-w.Max.Y, size.Y-w.Min.Y
	}
	return w
}

// turn writes the upright form of src to dst.
func (o orientation) turn(dst, src pixel.Image) {
	for channel := range dst.Channels {
		from := planeOf(src, channel, o.reverseY)
		if o.transpose {
			transposeInBlocks(planeOf(dst, channel, o.reverseX), from, dst.Width, dst.Height)
			continue
		}
		for y := range dst.Height {
			if row := from.pix[from.offset(0, y):][:src.Width]; o.reverseX {
				reverse(dst.Row(channel, y), row)
			} else {
				copy(dst.Row(channel, y), row)
			}
		}
	}
}

func planeOf(m pixel.Image, channel int, upwards bool) plane {
	if upwards {
		return plane{m.Pix, channel*m.PlaneStride + (m.Height-1)*m.Stride, -m.Stride}
	}
	return plane{m.Pix, channel * m.PlaneStride, m.Stride}
}

// transposeInBlocks keeps the rows in use few enough for the caches to hold their lines and pages.
func transposeInBlocks(dst, src plane, width, height int) {
	const block = 512
	for x := 0; x < width; x += block {
		kernels.transpose(dst.from(x, 0), src.from(0, x), min(block, width-x), height)
	}
}

func reverse(dst, src []byte) {
	for ; len(dst) >= 8; dst, src = dst[8:], src[:len(src)-8] {
		binary.LittleEndian.PutUint64(dst, binary.BigEndian.Uint64(src[len(src)-8:]))
	}
	for x := range dst {
		dst[x] = src[len(src)-1-x]
	}
}
