// Gentestdata draws the datasets under testdata.
package main

//go:generate go run . ../../testdata

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
)

type dataset struct {
	name             string
	perClass         int
	minSide, maxSide int
	pngEvery         int // the other files are JPEG
}

var datasets = []dataset{
	{name: "images", perClass: 12, minSide: 300, maxSide: 500, pngEvery: 12},
	{name: "tiny", perClass: 16, minSide: 32, maxSide: 32, pngEvery: 1},
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: gentestdata DIR")
	}
	for seed, set := range datasets {
		if err := set.write(filepath.Join(os.Args[1], set.name), uint64(seed)); err != nil {
			log.Fatal(err)
		}
	}
	if err := cmp.Or(writeSegmentation(filepath.Join(os.Args[1], "segmentation")), writeCOCO(filepath.Join(os.Args[1], "coco")),
		writeSpeech(filepath.Join(os.Args[1], "speech")), writeTokens(filepath.Join(os.Args[1], "tokens"))); err != nil {
		log.Fatal(err)
	}
}

func (d dataset) write(root string, seed uint64) error {
	random := rand.New(rand.NewPCG(seed, 0))
	side := func() int { return between(random, d.minSide, d.maxSide) }
	for _, class := range shapes {
		folder := filepath.Join(root, class.name)
		for n := range d.perClass {
			picture := paint(random, class, side(), side())
			if err := save(filepath.Join(folder, fmt.Sprintf("%02d", n)), picture, (n+1)%d.pngEvery == 0); err != nil {
				return err
			}
		}
	}
	return nil
}

func save(stem string, picture image.Image, asPNG bool) (err error) {
	var file bytes.Buffer
	suffix := ".jpg"
	if asPNG {
		suffix, err = ".png", png.Encode(&file, picture)
	} else {
		err = jpeg.Encode(&file, picture, &jpeg.Options{Quality: 90})
	}
	if err != nil {
		return err
	}
	return writeFile(stem+suffix, file.Bytes())
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}

// between returns a number from low to high, both included.
func between(random *rand.Rand, low, high int) int {
	return low + random.IntN(high-low+1)
}
