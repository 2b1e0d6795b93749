package kernel

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

var (
	resampleOps = []string{"crop", "pad", "hflip", "vflip", "resize", "resize"}
	// exactOps give the reference's bytes.
	exactOps = slices.Concat(resampleOps, []string{
		"brightness", "contrast", "saturation", "sharpness", "grayscale", "solarize", "equalize", "autocontrast", "erase", "hue", "turn", "shift",
	})
	allOps = slices.Concat(exactOps, []string{"blur", "affine", "perspective", "noise"})

	fill = []int{7, 255, 130} // also in testdata/reference.py
)

// call is one call of Pillow or torchvision.
type call struct {
	Op, Mode string
	Sizes    []int
	Values   []float64
}

func (c call) addTo(r *primitive.Recipe) {
	n, v := c.Sizes, c.Values
	switch c.Op {
	case "crop":
		r.Crop(image.Rect(n[0], n[1], n[2], n[3]))
	case "resize":
		r.Resize(image.Pt(n[0], n[1]), primitive.Filter(c.Mode))
	case "pad":
		r.Pad(n[0], n[1], n[2], n[3], primitive.Border(c.Mode), fill)
	case "hflip", "vflip":
		r.Flip(c.Op == "hflip", c.Op == "vflip")
	case "affine", "perspective":
		r.Warp([9]float64(v), image.Pt(n[0], n[1]), primitive.Filter(c.Mode), fill)
	case "brightness":
		r.Brightness(v[0])
	case "contrast":
		r.Contrast(v[0])
	case "saturation":
		r.Saturation(v[0])
	case "sharpness":
		r.Sharpness(v[0])
	case "hue":
		r.Hue(v[0])
	case "grayscale":
		r.Grayscale()
	case "equalize":
		r.Equalize()
	case "autocontrast":
		r.Autocontrast()
	case "solarize":
		var table [256]uint8
		for level := range table {
			if table[level] = uint8(level); level >= n[0] {
				table[level] = uint8(255 - level)
			}
		}
		r.Lookup(&[3][256]uint8{table, table, table})
	case "blur":
		r.Blur(image.Pt(n[0], n[1]), v[0], v[1])
	case "noise":
		r.Noise(v[0], v[1], 1)
	case "erase":
		r.Erase(image.Rect(n[0], n[1], n[2], n[3]), []float64{float64(fill[0]), float64(fill[1]), float64(fill[2])}, 0)
	}
}

// call draws the arguments of an operation on an image of the given size.
func (r random) call(op string, size image.Point) call {
	c := call{Op: op}
	switch op {
	case "crop", "erase":
		box := r.box(size)
		c.Sizes = []int{box.Min.X, box.Min.Y, box.Max.X, box.Max.Y}
	case "resize":
		c.Sizes, c.Mode = []int{r.length(), r.length()}, string(oneOf(r, filters...))
	case "pad":
		c.Sizes, c.Mode = []int{r.IntN(9), r.IntN(9), r.IntN(9), r.IntN(9)}, string(oneOf(r, borders...))
	case "brightness", "contrast", "saturation", "sharpness":
		c.Values = []float64{oneOf(r, r.between(0, 2), r.between(0, 2), float64(r.IntN(20))/10, 1e9)}
	case "hue":
		c.Values = []float64{r.between(-0.5, 0.5)}
	case "solarize":
		c.Sizes = []int{r.IntN(256)}
	case "blur":
		c.Sizes, c.Values = []int{1 + 2*r.IntN(16), 1 + 2*r.IntN(16)}, []float64{r.between(0.1, 2), r.between(0.1, 8)}
	case "noise":
		c.Values = []float64{r.between(-0.1, 0.1), r.between(0, 0.3)}
	case "shift":
		c = r.call("affine", size)
		c.Values = []float64{1, 0, float64(r.IntN(41) - 20), 0, 1, float64(r.IntN(41) - 20), 0, 0, 1}
	case "turn":
		c = r.call("affine", size)
		c.Mode = "nearest"
	case "affine", "perspective":
		c.Sizes, c.Mode = []int{r.length(), r.length()}, string(oneOf(r, filters[:3]...))
		sin, cos := math.Sincos(r.between(-2, 2))
		x, y, scale := r.between(0, float64(size.X)), r.between(0, float64(size.Y)), r.between(0.1, 1.5)
		c.Values = []float64{scale * cos, sin, x, -sin, scale * cos, y, 0, 0, 1}
		if op == "perspective" {
			c.Values[6], c.Values[7] = r.between(-0.02, 0.02), r.between(-0.02, 0.02)
		}
	}
	return c
}

// trial is one case, as testdata/reference.py reads it.
type trial struct {
	Width, Height, Channels int
	Pixels                  []byte
	Steps                   []call
	DType                   tensor.DType
	Layout                  primitive.Layout
	Mean, Std               []float32

	source pixel.Image
	store  *primitive.Store
}

func newTrial(source pixel.Image, store *primitive.Store) *trial {
	return &trial{
		Width: source.Width, Height: source.Height, Channels: source.Channels, source: source,
		DType: store.DType, Layout: store.Layout, Mean: store.Mean, Std: store.Std, store: store,
	}
}

func (r random) trial(ops []string) *trial {
	channels := oneOf(r, 1, 3)
	c := newTrial(r.picture(channels), r.store(channels))
	for range 1 + r.IntN(4) {
		c.add(r.call(oneOf(r, ops...), c.size()))
	}
	return c
}

func (c *trial) String() string {
	return fmt.Sprintf("%dx%dx%d %v to %s %s", c.Width, c.Height, c.Channels, c.Steps, c.DType, c.Layout)
}

func (c *trial) passes(fuse bool) []primitive.Pass {
	var r primitive.Recipe
	r.Begin(image.Pt(c.Width, c.Height), false, fuse)
	for _, step := range c.Steps {
		step.addTo(&r)
	}
	return r.Passes
}

func (c *trial) size() image.Point {
	passes := c.passes(false)
	return passes[len(passes)-1].Size()
}

func (c *trial) add(step call) *trial {
	c.Steps = append(c.Steps, step)
	return c
}

func (c *trial) crop(left, top, width, height int) *trial {
	return c.add(call{Op: "crop", Sizes: []int{left, top, left + width, top + height}})
}

func (c *trial) resize(width, height int, filter primitive.Filter) *trial {
	return c.add(call{Op: "resize", Mode: string(filter), Sizes: []int{width, height}})
}
