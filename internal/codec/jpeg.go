package codec

import (
	"bytes"
	"image"
	"image/draw"
	"image/jpeg"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/pixel"
)

// jpegSource uses the standard library, which has no windows, index or reduced sizes.
type jpegSource struct {
	decoder unindexed
	data    []byte
	size    image.Point
}

type unindexed struct{}

func (unindexed) Index() []byte { return nil }
func (unindexed) Survey() error { return nil }

func (s *jpegSource) open(data []byte) (info, error) {
	config, err := jpeg.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return info{}, fault.Corrupt.Errorf("%v", err)
	}
	s.data, s.size = data, image.Pt(config.Width, config.Height)
	return infoOf(config), nil
}

func (s *jpegSource) reduce(int) image.Point         { return s.size }
func (s *jpegSource) metadata() (exif, xmp []byte)   { return nil, nil }
func (s *jpegSource) workingSet(image.Rectangle) int { return 7 * s.size.X * s.size.Y }

func (s *jpegSource) decode(dst pixel.Image, window image.Rectangle, mode Mode, _ Options) error {
	decoded, err := jpeg.Decode(bytes.NewReader(s.data))
	if err != nil {
		return fault.Corrupt.Errorf("%v", err)
	}
	rgba := image.NewRGBA(window)
	draw.Draw(rgba, window, decoded, window.Min, draw.Src)
	for y := range dst.Height {
		layout{samples: 4}.split(dst, y, rgba.Pix[y*rgba.Stride:], mode)
	}
	return nil
}
