package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"io"

	"golang.org/x/image/vp8"
	"golang.org/x/image/vp8l"

	"github.com/stoker-ml/stoker/internal/sizing"
)

// webpFile is a still image, or an animation's first frame on a black canvas. It walks the container of RFC 9649
// itself, to find the metadata and to spare the decoder the alpha plane.
type webpFile struct {
	webpContents
	rgb []byte
}

type webpContents struct {
	canvas    image.Point
	frame     image.Rectangle
	bitstream []byte
	lossless  bool
	exif, xmp []byte
}

// A webpDecoder writes a VP8 or VP8L bitstream of a known size as RGB.
type webpDecoder func(rgb []byte, stride int, bitstream []byte, lossless bool) error

func (*webpFile) name() string                   { return "WebP" }
func (f *webpFile) metadata() (exif, xmp []byte) { return f.exif, f.xmp }

func (f *webpFile) bytesPerPixel() int {
	if f.lossless {
		return 3 + 4
	}
	return 3 + 2
}

func (f *webpFile) open(data []byte) (info, error) {
	f.webpContents = webpContents{}
	_, body, _, ok := cutRIFFChunk(data)
	if !ok || len(body) < len("WEBP") {
		return info{}, io.ErrUnexpectedEOF
	}
	animated := f.walk(body[len("WEBP"):])
	if f.bitstream == nil {
		return info{}, errors.New("it has no whole frame")
	}
	size, err := f.frameSize()
	if err != nil {
		return info{}, err
	}
	f.frame.Max = f.frame.Min.Add(size)
	if f.canvas == (image.Point{}) {
		f.canvas = size
	}
	if f.frame.Empty() || !f.frame.In(image.Rectangle{Max: f.canvas}) || !animated && size != f.canvas {
		return info{}, errors.New("its frame does not fit its canvas")
	}
	return info{size: f.canvas}, nil
}

func (f *webpFile) walk(chunks []byte) (animated bool) {
	const frameHeaderSize, hasXMP, hasExif = 16, 1 << 2, 1 << 3
	var flags byte
	for kind, body, rest, ok := cutRIFFChunk(chunks); ok; kind, body, rest, ok = cutRIFFChunk(rest) {
		switch {
		case kind == "VP8X" && len(body) >= 10:
			flags, f.canvas = body[0], image.Pt(uint24(body[4:])+1, uint24(body[7:])+1)
		case kind == "ANMF" && len(body) >= frameHeaderSize && !animated && f.bitstream == nil:
			animated = true
			f.frame.Min = image.Pt(uint24(body), uint24(body[3:])).Mul(2)
			for kind, body, rest, ok := cutRIFFChunk(body[frameHeaderSize:]); ok; kind, body, rest, ok = cutRIFFChunk(rest) {
				f.keepFirstBitstream(kind, body)
			}
		case kind == "EXIF" && flags&hasExif != 0 && f.exif == nil:
			f.exif = body
		case kind == "XMP " && flags&hasXMP != 0 && f.xmp == nil:
			f.xmp = body
		default:
			f.keepFirstBitstream(kind, body)
		}
	}
	return animated
}

func (f *webpFile) keepFirstBitstream(kind string, body []byte) {
	if f.bitstream == nil && (kind == "VP8 " || kind == "VP8L") {
		f.bitstream, f.lossless = body, kind == "VP8L"
	}
}

// cutRIFFChunk splits the first chunk off data, unless data ends inside it.
func cutRIFFChunk(data []byte) (kind string, body, rest []byte, ok bool) {
	if len(data) < 8 {
		return "", nil, nil, false
	}
	size, rest := uint64(binary.LittleEndian.Uint32(data[4:])), data[8:]
	if size > uint64(len(rest)) {
		return "", nil, nil, false
	}
	return string(data[:4]), rest[:size], rest[min(size+size%2, uint64(len(rest))):], true
}

func uint24(b []byte) int { return int(b[0]) | int(b[1])<<8 | int(b[2])<<16 }

// frameSize reads the bitstream's own header: RFC 9649, section 3.4, or RFC 6386, section 9.1.
func (f *webpFile) frameSize() (image.Point, error) {
	const sideMask = 1<<14 - 1
	switch b := f.bitstream; {
	case f.lossless && len(b) >= 5 && b[0] == 0x2f:
		bits := int(binary.LittleEndian.Uint32(b[1:]) & (1<<28 - 1))
		return image.Pt(bits&sideMask+1, bits>>14+1), nil
	case !f.lossless && len(b) >= 10 && b[0]&1 == 0 && has(b, 3, "\x9d\x01\x2a"):
		return image.Pt(int(binary.LittleEndian.Uint16(b[6:])&sideMask), int(binary.LittleEndian.Uint16(b[8:])&sideMask)), nil
	}
	return image.Point{}, errors.New("its frame has no valid header")
}

func (f *webpFile) load() (raster, error) {
	stride := 3 * f.canvas.X
	f.rgb = sizing.Resize(f.rgb, stride*f.canvas.Y)
	if f.frame.Size() != f.canvas {
		clear(f.rgb)
	}
	err := fastestWebP()(f.rgb[f.frame.Min.Y*stride+3*f.frame.Min.X:], stride, f.bitstream, f.lossless)
	return raster{layout{samples: 3}, f.rgb, stride}, err
}

// decodeWebPInGo gives libwebp's pixels without it.
func decodeWebPInGo(rgb []byte, stride int, bitstream []byte, lossless bool) error {
	if lossless {
		decoded, err := vp8l.Decode(bytes.NewReader(bitstream))
		if err == nil {
			dropAlpha(rgb, stride, decoded.(*image.NRGBA))
		}
		return err
	}
	decoder := vp8.NewDecoder()
	decoder.Init(bytes.NewReader(bitstream), len(bitstream))
	if _, err := decoder.DecodeFrameHeader(); err != nil {
		return err
	}
	decoded, err := decoder.DecodeFrame()
	if err == nil {
		convertVP8(rgb, stride, decoded)
	}
	return err
}

func dropAlpha(rgb []byte, stride int, m *image.NRGBA) {
	for y := range m.Rect.Dy() {
		dst, src := rgb[y*stride:], m.Pix[y*m.Stride:]
		for x := range m.Rect.Dx() {
			*(*[3]byte)(dst[3*x:]) = [3]byte(src[4*x:])
		}
	}
}
