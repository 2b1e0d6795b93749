package jpeg

import (
	"bytes"
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/testenv"
)

// randomResizedCrop draws a window as ImageNet training does.
func randomResizedCrop(random *rand.Rand, width, height int) image.Rectangle {
	for range 10 {
		area, ratio := float64(width*height)*(0.08+0.92*random.Float64()), math.Pow(4.0/3, 2*random.Float64()-1)
		if w, h := int(math.Sqrt(area*ratio)), int(math.Sqrt(area/ratio)); w > 0 && w <= width && h > 0 && h <= height {
			return image.Rect(0, 0, w, h).Add(image.Pt(random.IntN(width-w+1), random.IntN(height-h+1)))
		}
	}
	return image.Rect(0, 0, width, height)
}

func BenchmarkCrop(b *testing.B) {
	for _, folder := range []string{"imagenet", "photos"} {
		for _, visit := range []string{"first", "indexed"} {
			b.Run(folder+"/"+visit, func(b *testing.B) {
				files := readJPEGs(b, testenv.Corpus(b, folder))
				indexes := make([][]byte, len(files))
				var d Decoder
				for i, f := range files {
					if _, err := d.Open(f.data); err == nil && visit == "indexed" && d.Survey() == nil {
						indexes[i] = bytes.Clone(d.Index())
					}
				}
				var buffer pixel.Buffer
				random := rand.New(rand.NewPCG(1, 1))
				for i := 0; b.Loop(); i = (i + 1) % len(files) {
					header, err := d.Open(files[i].data)
					if err != nil {
						b.Fatal(err)
					}
					window := randomResizedCrop(random, header.Width, header.Height)
					if err := d.Decode(buffer.Image(window.Dx(), window.Dy(), 3), window, Options{Index: indexes[i]}); err != nil {
						b.Fatal(err)
					}
					d.Index()
				}
			})
		}
	}
}
