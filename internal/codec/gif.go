package codec

import (
	"bytes"
	"compress/lzw"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"
)

// gifFile is the first frame of a GIF file, on its logical screen. It walks the blocks itself because image/gif
// blackens the transparent colour, and refuses frames that browsers and Pillow show.
// Section numbers are those of the GIF89a specification.
type gifFile struct {
	rest       []byte // what is not yet read: after open, the frame's data
	short      bool   // the file ended early
	screen     image.Point
	frame      image.Rectangle
	interlaced bool
	backdrop   byte // the index of pixels outside the frame
	palette    palette
}

func (*gifFile) name() string                 { return "GIF" }
func (*gifFile) metadata() (exif, xmp []byte) { return nil, nil }
func (*gifFile) bytesPerPixel() int           { return 2 }

// take reads n bytes, which are zero past the end of the file.
func (f *gifFile) take(n int) []byte {
	if n > len(f.rest) {
		f.rest, f.short = nil, true
		return make([]byte, n)
	}
	taken := f.rest[:n]
	f.rest = f.rest[n:]
	return taken
}

func (f *gifFile) takeByte() byte   { return f.take(1)[0] }
func (f *gifFile) subBlock() []byte { return f.take(int(f.takeByte())) }

func (f *gifFile) takePoint() image.Point {
	pair := f.take(4)
	return image.Pt(int(binary.LittleEndian.Uint16(pair)), int(binary.LittleEndian.Uint16(pair[2:])))
}

func (f *gifFile) takePalette(flags byte) {
	if flags&0x80 != 0 {
		f.palette.setRGB(f.take(3 << (flags&7 + 1)))
	}
}

func (f *gifFile) open(data []byte) (info, error) {
	f.rest = data[len("GIF89a"):]
	f.screen = f.takePoint() // section 18
	f.palette.setRamp(256)
	f.takePalette(f.take(3)[0])
	for !f.short {
		switch f.takeByte() {
		case '!':
			f.takeExtension()
		case ',':
			f.takeDescriptor()
			if !f.short {
				return info{size: f.screen, colors: paletteColor}, nil
			}
		case ';':
			return info{}, errors.New("it has no frame")
		}
	}
	return info{}, io.ErrUnexpectedEOF
}

// takeExtension keeps only the transparent index of a graphic control extension (section 23).
func (f *gifFile) takeExtension() {
	label, block := f.takeByte(), f.subBlock()
	if label == 0xf9 && len(block) >= 4 && block[0]&1 != 0 {
		f.backdrop = block[3]
	}
	for len(block) > 0 {
		block = f.subBlock()
	}
}

// takeDescriptor reads section 20. The screen grows to hold the frame.
func (f *gifFile) takeDescriptor() {
	f.frame.Min = f.takePoint()
	f.frame.Max = f.frame.Min.Add(f.takePoint())
	f.screen = image.Pt(max(f.screen.X, f.frame.Max.X), max(f.screen.Y, f.frame.Max.Y))
	flags := f.takeByte()
	f.interlaced = flags&0x40 != 0
	f.takePalette(flags)
}

func (f *gifFile) load() (raster, error) {
	blocks := gifFile{rest: f.rest}
	codeSize := int(blocks.takeByte())
	var codes bytes.Buffer
	for block := blocks.subBlock(); len(block) > 0 && !blocks.short; block = blocks.subBlock() {
		codes.Write(block)
	}
	if codes.Len() == 0 {
		return raster{}, io.ErrUnexpectedEOF
	}
	if codeSize < 2 || codeSize > 8 {
		return raster{}, fmt.Errorf("its code size is %d", codeSize)
	}
	indices := lzw.NewReader(&codes, lzw.LSB, codeSize)

	passes := []struct{ first, step int }{{0, 1}}
	if f.interlaced { // appendix E
		passes = []struct{ first, step int }{{0, 8}, {4, 8}, {2, 4}, {1, 2}}
	}
	pix := bytes.Repeat([]byte{f.backdrop}, f.screen.X*f.screen.Y)
	for _, pass := range passes {
		for y := f.frame.Min.Y + pass.first; y < f.frame.Max.Y; y += pass.step {
			if _, err := io.ReadFull(indices, pix[y*f.screen.X:][f.frame.Min.X:f.frame.Max.X]); err != nil {
				return raster{}, err
			}
		}
	}
	return raster{layout{samples: 1, palette: &f.palette}, pix, f.screen.X}, nil
}
