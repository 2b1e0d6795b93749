package codec

import (
	"fmt"
	"image"
	"image/color"
)

// raster is a whole image of interleaved samples.
type raster struct {
	layout
	pix    []byte
	stride int
}

// rasterOf views an image's samples directly, since Go's colour methods would multiply them by alpha.
func rasterOf(decoded image.Image) (raster, error) {
	switch m := decoded.(type) {
	case *image.Gray:
		return raster{layout{samples: 1}, m.Pix, m.Stride}, nil
	case *image.Gray16:
		return raster{layout{samples: 1, wide: true}, m.Pix, m.Stride}, nil
	case *image.NRGBA:
		return raster{layout{samples: 4}, m.Pix, m.Stride}, nil
	case *image.NRGBA64:
		return raster{layout{samples: 4, wide: true}, m.Pix, m.Stride}, nil
	case *image.RGBA:
		return raster{layout{samples: 4}, m.Pix, m.Stride}, nil
	case *image.RGBA64:
		return raster{layout{samples: 4, wide: true}, m.Pix, m.Stride}, nil
	case *image.Paletted:
		colors := new(palette)
		for i, entry := range m.Palette {
			r, g, b, _ := entry.RGBA()
			colors[0][i], colors[1][i], colors[2][i] = byte(r>>8), byte(g>>8), byte(b>>8)
		}
		return raster{layout{samples: 1, palette: colors}, m.Pix, m.Stride}, nil
	}
	return raster{}, fmt.Errorf("its pixels decode as %T", decoded)
}

func infoOf(config image.Config) info {
	header := info{size: image.Pt(config.Width, config.Height)}
	if _, indexed := config.ColorModel.(color.Palette); indexed {
		header.colors = paletteColor
	} else if config.ColorModel == color.GrayModel || config.ColorModel == color.Gray16Model {
		header.colors = grayLevels
	}
	return header
}
