// Package pixel holds the planar 8-bit images that codecs write and kernels read.
// Planes suit SIMD: JPEG is coded in planes, and most models want them.
package pixel

import "image"

const (
	// MaxChannels allows for 16-bit RGB, which travels as a low and a high plane per colour.
	MaxChannels = 6

	// Slack is how many bytes follow an image's last row, so that vector loads need no tail case.
	Slack = 64

	rowAlignment = 32
)

// Image is a view of planar pixels. Any row may be read up to Slack bytes past its end.
// An image from Layout or Buffer, unlike a Crop of it, may also be written up to each row's Stride.
type Image struct {
	Pix                     []byte
	Width, Height, Channels int
	Stride, PlaneStride     int
}

// Size is the number of bytes that Layout needs.
func Size(width, height, channels int) int {
	return stride(width)*height*channels + Slack
}

// Layout lays an image over memory, which holds at least Size bytes.
func Layout(memory []byte, width, height, channels int) Image {
	return Image{
		Pix:   memory[:Size(width, height, channels)],
		Width: width, Height: height, Channels: channels,
		Stride: stride(width), PlaneStride: stride(width) * height,
	}
}

func stride(width int) int { return (width + rowAlignment - 1) &^ (rowAlignment - 1) }

// Row returns the pixels of one row of one plane. Its capacity reaches the end of Pix.
func (m Image) Row(channel, y int) []byte {
	return m.Pix[channel*m.PlaneStride+y*m.Stride:][:m.Width]
}

// Crop returns a view of the part of m inside r.
func (m Image) Crop(r image.Rectangle) Image {
	m.Pix = m.Pix[r.Min.Y*m.Stride+r.Min.X:]
	m.Width, m.Height = r.Dx(), r.Dy()
	return m
}

// Copy copies the pixels of source into dst, which has the same size.
func Copy(dst, source Image) {
	for channel := range source.Channels {
		for y := range source.Height {
			copy(dst.Row(channel, y), source.Row(channel, y))
		}
	}
}

// Buffer is reusable memory for one image at a time. The zero value is ready.
type Buffer struct{ memory []byte }

// Image returns an image of undefined content, valid until the next call.
func (b *Buffer) Image(width, height, channels int) Image {
	if size := Size(width, height, channels); size > len(b.memory) {
		b.memory = make([]byte, size+size/8) // headroom, so that growth soon stops
	}
	return Layout(b.memory, width, height, channels)
}
