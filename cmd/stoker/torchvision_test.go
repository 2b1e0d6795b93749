package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/png"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stoker-ml/stoker/internal/testenv"
)

// comparison is a case for testdata/torchvision_reference.py, which defines the measures.
type comparison struct {
	Measure, Data, Out, Python string

	name      string
	tolerance float64
}

// comparisons are gathered and then measured together, since importing torch is slow.
type comparisons struct {
	t     *testing.T
	cases []comparison
}

func (c *comparisons) add(one comparison, pipeline string, flags ...string) {
	one.Out = c.t.TempDir()
	stoker(c.t, append([]string{"run", pipeline, "--set", "data=" + one.Data, "--device", "cpu", "--out", one.Out}, flags...)...)
	c.cases = append(c.cases, one)
}

func (c *comparisons) measure() { c.measureWith("torchvision_reference.py") }

// measureWith runs a script in testdata, which may import that one and add measures of its own.
func (c *comparisons) measureWith(script string) {
	c.measureBy(testenv.Tool(c.t, "ref", "bin", "python"), script)
}

func (c *comparisons) measureBy(interpreter, script string) {
	input, err := json.Marshal(c.cases)
	if err != nil {
		c.t.Fatal(err)
	}
	python := exec.CommandContext(c.t.Context(), interpreter, "-B", filepath.Join("testdata", script))
	python.Stdin, python.Stderr = bytes.NewReader(input), c.t.Output()
	output, err := python.Output()
	var distances []float64
	if err != nil || json.Unmarshal(output, &distances) != nil || len(distances) != len(c.cases) {
		c.t.Fatalf("%v: %s", err, output)
	}
	for i, one := range c.cases {
		report := c.t.Logf
		if distances[i] > one.tolerance {
			report = c.t.Errorf
		}
		report("%s: %s differ by %g, and may by %g", one.name, one.Measure, distances[i], one.tolerance)
	}
}

// graphFile writes a pipeline that runs steps on the image folder named by the parameter data.
func graphFile(t *testing.T, sourceKeys, steps, outputs string) string {
	return pipelineFile(t, fmt.Sprintf("params: {data: }\nsource: {op: image_folder, root: $data, %s}\ngraph: [%s]\noutputs: [%s]\n", sourceKeys, steps, outputs))
}

// folderOfPNGs makes a folder with one file for each image.
func folderOfPNGs(t *testing.T, images ...image.Image) string {
	folder := t.TempDir()
	for i, img := range images {
		var file bytes.Buffer
		if err := png.Encode(&file, img); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".png")), file.Bytes(), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func painted(img draw.Image, at func(x, y int) color.Color) image.Image {
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			img.Set(x, y, at(x, y))
		}
	}
	return img
}

// noiseFolder has images of odd and even, wide and tall sizes. Noise shows up any slip of a pixel.
func noiseFolder(t *testing.T, blank func(image.Rectangle) draw.Image) string {
	random := rand.New(rand.NewPCG(1, 2))
	var images []image.Image
	for _, size := range []image.Point{{37, 53}, {64, 41}, {30, 30}, {97, 14}, {3, 5}, {1, 1}} {
		images = append(images, painted(blank(image.Rectangle{Max: size}), func(int, int) color.Color {
			return color.RGBA64{uint16(random.Uint32()), uint16(random.Uint32()), uint16(random.Uint32()), 0xffff}
		}))
	}
	return folderOfPNGs(t, images...)
}

func TestOperatorsMatchTorchvision(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "ref")
	c := &comparisons{t: t}
	addFixedSteps(c)
	addRandomSteps(c)
	addListing(c)
	addValidation(c, repository(t, "testdata", "images"))
	c.measure()
}

func TestValidationMatchesTorchvisionOnImageNet(t *testing.T) {
	t.Parallel()
	c := &comparisons{t: t}
	addValidation(c, testenv.Corpus(t, "imagenet"))
	c.measure()
}

func addValidation(c *comparisons, data string) {
	const oneLevel = 1 / 255.0 / 0.224
	c.add(comparison{name: "imagenet-val", Measure: "levels", Data: data, tolerance: oneLevel + 1e-6,
		Python: "normalized(F.center_crop(F.resize(im, 256), 224), [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])"}, "imagenet-val")
	last := c.cases[len(c.cases)-1]
	last.Measure, last.tolerance = "listing", 0
	c.cases = append(c.cases, last)
}

func addFixedSteps(c *comparisons) {
	rgb := noiseFolder(c.t, func(r image.Rectangle) draw.Image { return image.NewRGBA(r) })
	deep := noiseFolder(c.t, func(r image.Rectangle) draw.Image { return image.NewGray16(r) })
	masks := noiseFolder(c.t, func(r image.Rectangle) draw.Image { return image.NewPaletted(r, palette.WebSafe) })
	photos := repository(c.t, "testdata", "images", "star")
	const decode, thirty = "{op: decode_image}, ", "{op: decode_image}, {op: center_crop, size: 30}, "
	for _, step := range []struct {
		data, steps, python string
		tolerance           float64
	}{
		{photos, decode, "im", 0},
		{photos, "{op: decode_image, orient: false}", "stored.convert('RGB')", 0},
		{photos, "{op: decode_image, reduce_to: 70}", "reduced(path, 70)", 2},
		{photos, "{op: decode_image, mode: gray}", "np.asarray(im.convert('L'))[..., None]", 0},
		{rgb, decode + "{op: resize, size: 20}", "F.resize(im, 20)", 1},
		{rgb, decode + "{op: resize, size: 40, max_size: 55}", "F.resize(im, 40, max_size=55)", 1},
		{rgb, decode + "{op: resize, size: [19, 70], interpolation: nearest}", "F.resize(im, [19, 70], Image.NEAREST)", 0},
		{rgb, decode + "{op: resize, size: [19, 70], interpolation: bicubic}", "F.resize(im, [19, 70], Image.BICUBIC)", 2},
		{rgb, decode + "{op: resize, size: [70, 19], interpolation: lanczos}", "F.resize(im, [70, 19], Image.LANCZOS)", 2},
		{rgb, decode + "{op: center_crop, size: [20, 35]}", "F.center_crop(im, [20, 35])", 0},
		{rgb, decode + "{op: flip, p: 1}, {op: center_crop, size: 33}", "F.center_crop(F.hflip(im), 33)", 0},
		{rgb, decode + "{op: flip, p: 1, direction: vertical}, {op: flip, p: 0}", "F.vflip(im)", 0},
		{rgb, thirty + "{op: random_crop, size: [36, 34], padding: [1, 2, 3, 4], fill: [9, 8, 7]}", "F.pad(F.center_crop(im, 30), [1, 2, 3, 4], (9, 8, 7))", 0},
		{rgb, thirty + "{op: random_crop, size: [34, 40], padding: [5, 2], padding_mode: edge}", "F.pad(F.center_crop(im, 30), [5, 2], padding_mode='edge')", 0},
		{rgb, thirty + "{op: random_crop, size: 110, padding: 40, padding_mode: reflect}", "F.pad(F.center_crop(im, 30), 40, padding_mode='reflect')", 0},
		{rgb, thirty + "{op: random_crop, size: 110, padding: 40, padding_mode: symmetric}", "F.pad(F.center_crop(im, 30), 40, padding_mode='symmetric')", 0},
		// No attempt fits but on a square, so this is the central fallback.
		{rgb, decode + "{op: random_resized_crop, size: [9, 17], scale: [1, 1], ratio: [1, 1]}", "v2.RandomResizedCrop([9, 17], (1, 1), (1, 1))(im)", 1},
		{rgb, decode + "{op: normalize, mean: [0.1, 0.5, 0.7], std: [0.2, 0.3, 2]}", "normalized(im, [0.1, 0.5, 0.7], [0.2, 0.3, 2])", 0},
		{rgb, decode + "{op: normalize, std: 0.3, dtype: float16, layout: hwc}", "normalized(im, [0], [0.3]).half().permute(1, 2, 0)", 0},
		{rgb, decode + "{op: normalize, mean: 0.4, dtype: bfloat16}", "normalized(im, [0.4], [1]).bfloat16().float()", 0},
		{rgb, "{op: decode_image, mode: gray}, {op: normalize, mean: 0.5}", "normalized(im.convert('L'), [0.5], [1])", 0},
		{deep, "{op: decode_image, dtype: uint16}, {op: center_crop, size: 33}, {op: flip, p: 1}", "np.dstack([F.hflip(F.center_crop(stored, 33))] * 3)", 0},
		{masks, "{op: decode_mask, out: image}, {op: resize, size: [20, 45]}, {op: random_crop, size: [22, 47], padding: 1}",
			"np.pad(F.resize(stored, [20, 45], Image.NEAREST), 1, constant_values=255)", 0},
		{rgb, decode + "{op: resize, size: 5, out: small}, {op: flip, p: 1, in: image}", "F.hflip(im)", 0},
	} {
		c.add(comparison{name: step.steps, Measure: "levels", Data: step.data, Python: step.python, tolerance: step.tolerance},
			graphFile(c.t, "", step.steps, "image"), "--batch-size", "1")
	}
}

func addRandomSteps(c *comparisons) {
	// Two samples of 3000 from one distribution lie further apart than this once in ten thousand times.
	const samples, tolerance = 3000, 0.058
	data := folderOfPNGs(c.t, painted(image.NewRGBA(image.Rect(0, 0, 40, 24)), func(x, y int) color.Color {
		return color.RGBA{uint8(x + 1), uint8(y + 1), 0, 0xff}
	}))
	for _, step := range []struct{ steps, python string }{
		{"{op: random_resized_crop, size: [24, 40], interpolation: nearest}", "v2.RandomResizedCrop([24, 40], interpolation=Image.NEAREST)"},
		{"{op: random_resized_crop, size: [24, 40], interpolation: nearest, scale: [0.6, 1], ratio: [0.2, 1.5]}",
			"v2.RandomResizedCrop([24, 40], (0.6, 1), (0.2, 1.5), Image.NEAREST)"},
		{"{op: random_crop, size: [22, 39], padding: [1, 2, 3, 0]}", "v2.RandomCrop([22, 39], [1, 2, 3, 0])"},
		{"{op: random_crop, size: [28, 36], padding: 1, pad_if_needed: true}", "v2.RandomCrop([28, 36], 1, pad_if_needed=True)"},
		{"{op: flip, p: 0.3}, {op: flip, p: 0.5, direction: vertical}", "v2.Compose([v2.RandomHorizontalFlip(0.3), v2.RandomVerticalFlip()])"},
	} {
		c.add(comparison{name: step.steps, Measure: "distribution", Data: data, Python: step.python, tolerance: tolerance},
			graphFile(c.t, fmt.Sprint("epoch_size: ", samples), "{op: decode_image}, "+step.steps, "image"), "--batch-size", "1000")
	}
}

func addListing(c *comparisons) {
	data := c.t.TempDir()
	names := []string{"10/a.png", "2/a.png", "Z/a.png", "é/ü 1.JPEG", "a b/a.bmp", "猫/🐈.webp",
		"a/z.jpg", "a/B.jpg", "a/10.jpg", "a/9.jpg", "a/b/c/a.jpg", "a/b/z.jpg", "a/b-c/a.jpg", "a/b.jpg/a.tif", "a/notes.txt"}
	if runtime.GOOS == "linux" {
		names = append(names, "Z/caf\xe9.png")
	}
	for _, name := range names {
		if err := os.MkdirAll(filepath.Join(data, filepath.Dir(name)), 0o777); err != nil {
			c.t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(data, name), nil, 0o666); err != nil {
			c.t.Fatal(err)
		}
	}
	if err := os.Symlink(filepath.Join("a", "b"), filepath.Join(data, "linked")); err != nil {
		c.t.Fatal(err)
	}
	c.add(comparison{name: "awkward names", Measure: "listing", Data: data}, graphFile(c.t, "", "", "label"))
}
