package codec

import (
	"bytes"
	"encoding/binary"
	"slices"

	"golang.org/x/image/tiff"
)

// TIFF tags, and some of their values.
const (
	tagBitsPerSample       = 258
	tagCompression         = 259
	tagPhotometric         = 262
	tagFillOrder           = 266
	tagSamplesPerPixel     = 277
	tagPlanarConfiguration = 284
	tagExtraSamples        = 338
	tagXMP                 = 700

	compressionGroup3, compressionGroup4 = 3, 4
	compressionOldJPEG, compressionJPEG  = 6, 7
	photometricCMYK, photometricYCbCr    = 5, 6
	lowBitFirst                          = 2
	separatePlanes                       = 2
	premultipliedAlpha                   = 1
)

// tiffFile is the first page of a TIFF file.
type tiffFile struct{ data []byte }

func (*tiffFile) name() string { return "TIFF" }

// metadata returns the file itself, since an EXIF record is a TIFF file.
func (f *tiffFile) metadata() (exif, xmp []byte) {
	_, xmp = tiffEntry(f.data, tagXMP)
	return f.data, xmp
}

// bytesPerPixel allows for RGBA, and for one strip that holds the whole image.
func (f *tiffFile) bytesPerPixel() int { return max(8, int(f.tag(tagBitsPerSample))) }

func (f *tiffFile) tag(tag uint16) uint32 {
	value, _ := tiffTag(f.data, tag)
	return value
}

func (f *tiffFile) open(data []byte) (info, error) {
	f.data = data
	if feature := f.unsupportedFeature(); feature != "" {
		return info{}, tiff.UnsupportedError(feature)
	}
	config, err := tiff.DecodeConfig(bytes.NewReader(data))
	header := infoOf(config)
	if f.bilevel(header.colors) {
		header.colors = paletteColor
	}
	return header, err
}

func (f *tiffFile) bilevel(c colors) bool { return c == grayLevels && f.tag(tagBitsPerSample) <= 1 }

// unsupportedFeature names what the library would decode wrongly, or refuse in obscure words.
func (f *tiffFile) unsupportedFeature() string {
	switch compression := f.tag(tagCompression); {
	case compression == compressionJPEG || compression == compressionOldJPEG:
		return "JPEG compression"
	case f.tag(tagPhotometric) == photometricCMYK:
		return "CMYK colour"
	case f.tag(tagPhotometric) == photometricYCbCr:
		return "YCbCr colour"
	case f.tag(tagPlanarConfiguration) == separatePlanes && f.tag(tagSamplesPerPixel) > 1:
		return "separate colour planes"
	case f.tag(tagFillOrder) == lowBitFirst && compression != compressionGroup3 && compression != compressionGroup4:
		return "reversed bit order"
	}
	return ""
}

func (f *tiffFile) load() (raster, error) {
	decoded, err := tiff.Decode(bytes.NewReader(f.data))
	if err != nil {
		return raster{}, err
	}
	page, err := rasterOf(decoded)
	switch {
	case err != nil:
		return raster{}, err
	case f.bilevel(page.colors()):
		for i := range page.pix { // the library has scaled the bits to 0 and 255
			page.pix[i] &= 1
		}
		page.palette = new(palette).setRamp(2)
	case page.samples == 4 && f.tag(tagExtraSamples) == premultipliedAlpha:
		divideByAlpha(page)
	}
	return page, nil
}

func divideByAlpha(m raster) {
	for p := range slices.Chunk(m.pix, m.pixelSize()) {
		for color := range 3 {
			if m.wide {
				level, alpha := binary.BigEndian.Uint16(p[2*color:]), binary.BigEndian.Uint16(p[6:])
				binary.BigEndian.PutUint16(p[2*color:], divide(level, alpha))
			} else {
				p[color] = divide(p[color], p[3])
			}
		}
	}
}

func divide[T uint8 | uint16](level, alpha T) T {
	if alpha == 0 {
		return 0
	}
	full := uint32(^T(0))
	return T(min(uint32(level)*full/uint32(alpha), full))
}
