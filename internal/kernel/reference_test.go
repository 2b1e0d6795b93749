package kernel

import (
	"bytes"
	"encoding/json"
	"image"
	"testing"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
	"github.com/stoker-ml/stoker/internal/testenv"
)

// transform is one call of Pillow or torchvision.
type transform struct {
	Op, Mode string
	Sizes    []int
	Fill     [pixel.MaxChannels]uint8
}

// recipe is one case, both as testdata/reference.py reads it and as passes.
type recipe struct {
	Width, Height, Channels int
	Pixels                  []byte
	Steps                   []transform
	DType                   tensor.DType
	Layout                  primitive.Layout
	Mean, Std               []float32

	source pixel.Image
	store  *primitive.Store
	passes []primitive.Resample
}

func newRecipe(source pixel.Image, store *primitive.Store) *recipe {
	c := &recipe{Width: source.Width, Height: source.Height, Channels: source.Channels, source: source, store: store}
	c.DType, c.Layout, c.Mean, c.Std = store.DType, store.Layout, store.Mean, store.Std
	c.Pixels = encode(source, newStore(tensor.Uint8, primitive.HWC, nil, nil))
	return c
}

func (c *recipe) size() (width, height int) {
	if last := len(c.passes) - 1; last >= 0 {
		return c.passes[last].X.Length, c.passes[last].Y.Length
	}
	return c.Width, c.Height
}

// add appends a step, and returns its pass for the caller to fill in.
func (c *recipe) add(step transform) *primitive.Resample {
	c.Steps, c.passes = append(c.Steps, step), append(c.passes, primitive.Identity(c.size()))
	return &c.passes[len(c.passes)-1]
}

func (c *recipe) crop(left, top, width, height int) *recipe {
	c.add(transform{Op: "crop", Sizes: []int{left, top, left + width, top + height}}).Keep(image.Rect(left, top, left+width, top+height))
	return c
}

func (c *recipe) resize(width, height int, filter primitive.Filter) *recipe {
	pass := c.add(transform{Op: "resize", Mode: string(filter), Sizes: []int{width, height}})
	pass.X.Scaled, pass.X.Length, pass.Y.Scaled, pass.Y.Length, pass.Filter = width, width, height, height, filter
	return c
}

func (c *recipe) pad(left, top, right, bottom int, border primitive.Border) *recipe {
	fill := [pixel.MaxChannels]uint8{7, 255, 130}
	pass := c.add(transform{Op: "pad", Mode: string(border), Sizes: []int{left, top, right, bottom}, Fill: fill})
	pass.Keep(image.Rect(-left, -top, pass.X.Length+right, pass.Y.Length+bottom))
	pass.Border, pass.Fill = border, fill
	return c
}

func (c *recipe) flip(op string) *recipe {
	pass := c.add(transform{Op: op})
	pass.X.Mirror, pass.Y.Mirror = op == "hflip", op == "vflip"
	return c
}

func (r random) recipe() *recipe {
	width, height := r.size()
	channels := oneOf(r, 1, 3)
	c := newRecipe(r.image(width, height, channels), r.store(channels))
	for range 1 + r.IntN(4) {
		switch r.IntN(5) {
		case 0:
			left, width := r.part(width)
			top, height := r.part(height)
			c.crop(left, top, width, height)
		case 1:
			c.pad(r.IntN(9), r.IntN(9), r.IntN(9), r.IntN(9), oneOf(r, borders...))
		case 2:
			c.flip(oneOf(r, "hflip", "vflip"))
		default:
			c.resize(r.length(), r.length(), oneOf(r, filters...))
		}
		width, height = c.size()
	}
	return c
}

// usualRecipes are the chains that pipelines are made of.
func usualRecipes() (recipes []*recipe) {
	r := seeded(1)
	photo, icon := r.image(500, 375, 3), r.image(32, 32, 3)
	store := newStore(tensor.Float32, primitive.CHW, imagenetMean, imagenetStd)
	for i := range filters {
		recipes = append(recipes,
			newRecipe(photo, store).crop(31, 17, 290, 301).resize(224, 224, filters[i]).flip("hflip"),
			newRecipe(photo, store).resize(341, 256, filters[i]).crop(58, 16, 224, 224).flip("hflip"),
			newRecipe(icon, store).pad(4, 4, 4, 4, borders[i]).crop(1, 7, 32, 32).flip("hflip"))
	}
	return recipes
}

// everyLevelRecipes store each of the 256 levels in each channel.
func everyLevelRecipes() (recipes []*recipe) {
	ramp := new(pixel.Buffer).Image(256, 1, 3)
	for i := range ramp.Pix {
		ramp.Pix[i] = byte(i)
	}
	for _, dtype := range dtypes {
		for _, layout := range layouts {
			recipes = append(recipes,
				newRecipe(ramp, newStore(dtype, layout, imagenetMean, imagenetStd)),
				newRecipe(ramp, newStore(dtype, layout, []float32{0, 0, 0}, []float32{1, 1, 1})))
		}
	}
	return recipes
}

func TestEqualsPillowAndTorchvision(t *testing.T) {
	python := testenv.Python(t, "testdata/reference.py")
	recipes := append(usualRecipes(), everyLevelRecipes()...)
	for seed := range 600 {
		recipes = append(recipes, seeded(seed).recipe())
	}
	request, err := json.Marshal(recipes)
	if err != nil {
		t.Fatal(err)
	}
	python.Stdin = bytes.NewReader(request)
	reply, err := python.Output()
	if err != nil {
		t.Fatal(err)
	}
	var want [][]byte
	if err := json.Unmarshal(reply, &want); err != nil {
		t.Fatal(err)
	}
	var s Scratch
	for i, c := range recipes {
		got := render(&s, c.source, fuse(c.passes), c.store)
		requireSame(t, got, want[i], "%dx%dx%d %v to %s %s", c.Width, c.Height, c.Channels, c.Steps, c.DType, c.Layout)
	}
}
