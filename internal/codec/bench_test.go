package codec

import (
	"fmt"
	"image"
	"image/png"
	"io"
	"testing"

	"github.com/stoker-ml/stoker/internal/pixel"
)

func BenchmarkPNG(b *testing.B) {
	for _, size := range []image.Point{{32, 32}, {500, 375}} {
		// Noise on a slope compresses about as well as a photograph.
		m := noise(size.X, size.Y)
		for i, level := range m.Pix {
			if m.Pix[i] = level%16 + byte(i%m.Stride/8+i/m.Stride); i%4 == 3 {
				m.Pix[i] = 255
			}
		}
		data := encoded(b, func(w io.Writer) error { return png.Encode(w, m) })
		b.Run(fmt.Sprintf("%dx%d", size.X, size.Y), func(b *testing.B) {
			var d Decoder
			dst := new(pixel.Buffer).Image(size.X, size.Y, 3)
			for b.Loop() {
				if _, err := d.Open(data, RGB, true); err != nil {
					b.Fatal(err)
				}
				if err := d.Decode(dst, m.Rect, Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkTurn(b *testing.B) {
	src := new(pixel.Buffer).Image(4032, 3024, 3)
	clear(src.Pix)
	for _, value := range []int{3, 6} {
		size := orientations[value].swap(image.Pt(src.Width, src.Height))
		dst := new(pixel.Buffer).Image(size.X, size.Y, 3)
		b.Run(fmt.Sprint(value), func(b *testing.B) {
			b.SetBytes(int64(len(src.Pix)))
			for b.Loop() {
				orientations[value].turn(dst, src)
			}
		})
	}
}
