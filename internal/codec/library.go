package codec

import (
	"errors"
	"image"
	"io"
	"strings"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/pixel"
)

// libraryFormat is a format whose library decodes only whole images.
type libraryFormat interface {
	name() string
	open(data []byte) (info, error)
	metadata() (exif, xmp []byte)
	// bytesPerPixel estimates what load allocates.
	bytesPerPixel() int
	load() (raster, error)
}

// librarySource decodes the whole image when the first window is wanted, and cuts windows from it.
type librarySource struct {
	format libraryFormat
	webp   webpFile // kept, since it has memory to reuse
	size   image.Point
	loaded raster
}

func (s *librarySource) close() { s.format, s.loaded = nil, raster{} }

func (s *librarySource) open(data []byte) (header info, err error) {
	defer s.classify(&err)
	header, err = s.format.open(data)
	s.size = header.size
	return header, err
}

func (s *librarySource) metadata() (exif, xmp []byte) { return s.format.metadata() }

func (s *librarySource) workingSet(image.Rectangle) int {
	return s.size.X * s.size.Y * s.format.bytesPerPixel()
}

func (s *librarySource) load() (_ raster, err error) {
	defer s.classify(&err)
	return s.format.load()
}

func (s *librarySource) decode(dst pixel.Image, window image.Rectangle, mode Mode, _ Options) error {
	if s.loaded.pix == nil {
		loaded, err := s.load()
		if err != nil {
			return err
		}
		s.loaded = loaded
	}
	whole := &s.loaded
	if mode == Indices && whole.wide {
		if err := checkIndex(whole.highest(whole.pix)); err != nil {
			return err
		}
	}
	for y := range dst.Height {
		whole.split(dst, y, whole.pix[(window.Min.Y+y)*whole.stride+window.Min.X*whole.pixelSize():], mode)
	}
	return nil
}

// classify, when deferred, turns a library's error or panic into a bad sample.
func (s *librarySource) classify(result *error) {
	name, err := s.format.name(), *result
	if cause := recover(); cause != nil {
		*result = fault.Corrupt.Errorf("the %s file is damaged: %v", name, cause)
		return
	}
	if _, classified := errors.AsType[*fault.SampleError](err); classified || err == nil {
		return
	}
	feature, unsupported := errors.AsType[tiff.UnsupportedError](err)
	switch {
	case unsupported:
		*result = fault.Unsupported.Errorf("the TIFF file has an unsupported feature: %s", string(feature))
	case errors.Is(err, bmp.ErrUnsupported):
		*result = fault.Unsupported.Errorf("the BMP file is compressed, has 16-bit pixels, or has an unusual header")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		*result = fault.Corrupt.Errorf("the %s file is cut short", name)
	default:
		*result = fault.Corrupt.Errorf("the %s file is damaged: %s", name, strings.TrimPrefix(err.Error(), strings.ToLower(name)+": "))
	}
}
