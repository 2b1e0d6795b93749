package codec

import (
	"cmp"
	"image"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/png"
)

type pngSource struct {
	decoder png.Decoder
	size    image.Point
	layout  layout
	palette palette
}

func (s *pngSource) open(data []byte) (info, error) {
	header, err := s.decoder.Open(data)
	if err != nil {
		return info{}, err
	}
	s.size = image.Pt(header.Width, header.Height)
	s.layout = layout{samples: header.Samples, wide: header.Depth == 16}
	switch {
	case header.Indexed:
		s.layout.palette = s.palette.setRGB(header.Palette)
	case header.Depth < 8:
		s.layout.palette = s.palette.setRamp(1 << header.Depth)
	}
	return info{size: s.size, colors: s.layout.colors()}, nil
}

func (s *pngSource) metadata() (exif, xmp []byte) { return s.decoder.Metadata() }

func (s *pngSource) workingSet(window image.Rectangle) int { return s.decoder.WorkingSet(window) }

func (s *pngSource) decode(dst pixel.Image, window image.Rectangle, mode Mode, _ Options) error {
	if mode == Indices && s.layout.wide {
		var highest int
		err := s.decoder.Decode(image.Rectangle{Max: s.size}, func(_ int, row []byte) {
			highest = max(highest, s.layout.highest(row))
		})
		if err := cmp.Or(err, checkIndex(highest)); err != nil {
			return err
		}
	}
	return s.decoder.Decode(window, func(y int, row []byte) { s.layout.split(dst, y, row, mode) })
}
