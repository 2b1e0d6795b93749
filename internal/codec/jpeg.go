package codec

import (
	"image"

	"github.com/stoker-ml/stoker/internal/jpeg"
	"github.com/stoker-ml/stoker/internal/pixel"
)

// jpegSource decodes to RGB or RGB16.
type jpegSource struct {
	decoder jpeg.Decoder
	header  jpeg.Header
	factor  int

	// adapted calls spread. It is made once, so that decoding allocates no closure.
	spread  func(parts int, run func(part int, helper *Decoder))
	adapted func(parts int, run func(part int, helper *jpeg.Decoder))
}

func (s *jpegSource) open(data []byte) (_ info, err error) {
	if s.header, err = s.decoder.Open(data); err != nil {
		return info{}, err
	}
	if s.header.Gray {
		return info{size: s.reduce(1), colors: grayAsRGB}, nil
	}
	return info{size: s.reduce(1)}, nil
}

func (s *jpegSource) reduce(factor int) image.Point {
	s.factor = max(factor, 1)
	return image.Pt(s.header.Width+s.factor-1, s.header.Height+s.factor-1).Div(s.factor)
}

func (s *jpegSource) metadata() (exif, xmp []byte) { return s.header.Exif, s.header.XMP }

func (s *jpegSource) workingSet(window image.Rectangle) int { return s.decoder.WorkingSet(window) }

func (s *jpegSource) decode(dst pixel.Image, window image.Rectangle, mode Mode, options Options) error {
	settings := jpeg.Options{Index: options.Index, Reduce: s.factor, Spread: s.adapt(options.Spread)}
	if mode == RGB {
		return s.decoder.Decode(dst, window, settings)
	}
	low := dst
	low.Channels, low.PlaneStride = 3, 2*dst.PlaneStride
	if err := s.decoder.Decode(low, window, settings); err != nil {
		return err
	}
	for plane := range low.Channels {
		planes := dst.Pix[plane*low.PlaneStride:]
		copy(planes[dst.PlaneStride:], planes[:dst.PlaneStride])
	}
	return nil
}

func (s *jpegSource) adapt(spread func(int, func(int, *Decoder))) func(int, func(int, *jpeg.Decoder)) {
	if s.spread = spread; spread == nil {
		return nil
	}
	if s.adapted == nil {
		s.adapted = func(parts int, run func(int, *jpeg.Decoder)) {
			s.spread(parts, func(part int, helper *Decoder) { run(part, &helper.jpeg.decoder) })
		}
	}
	return s.adapted
}
