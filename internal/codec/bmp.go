package codec

import (
	"bytes"
	"io"

	"golang.org/x/image/bmp"
)

type bmpFile struct {
	data   []byte
	pixels int
}

func (*bmpFile) name() string                 { return "BMP" }
func (*bmpFile) metadata() (exif, xmp []byte) { return nil, nil }
func (*bmpFile) bytesPerPixel() int           { return 4 }

func (f *bmpFile) open(data []byte) (info, error) {
	config, err := bmp.DecodeConfig(bytes.NewReader(data))
	f.data, f.pixels = data, config.Width*config.Height
	return infoOf(config), err
}

func (f *bmpFile) load() (raster, error) {
	if f.pixels/8 > len(f.data) { // the library would allocate before it noticed
		return raster{}, io.ErrUnexpectedEOF
	}
	decoded, err := bmp.Decode(bytes.NewReader(f.data))
	if err != nil {
		return raster{}, err
	}
	return rasterOf(decoded)
}
