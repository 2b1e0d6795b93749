package main

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"testing"

	"github.com/stoker-ml/stoker/internal/testenv"
)

func TestGeometryMatchesTorchvision(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "ref")
	c := &comparisons{t: t}
	noise := noiseFolder(t, func(r image.Rectangle) draw.Image { return image.NewRGBA(r) })
	const affine = "{op: affine, degrees: [21, 21], scale: [1.3, 1.3], shear: [7, 7, -12, -12], fill: [1, 2, 3], interpolation: %s}"
	const inPython = "F.affine(im, 21, [0, 0], 1.3, [7, -12], Image.%s, (1, 2, 3))"
	for _, step := range []struct {
		step, python string
		tolerance    float64
	}{
		{"{op: pad, padding: [1, 2, 3, 4], fill: 9}", "F.pad(im, [1, 2, 3, 4], 9)", 0},
		{"{op: pad, padding: 3, padding_mode: symmetric}", "F.pad(im, 3, padding_mode='symmetric')", 0},
		{"{op: letterbox, size: [40, 50], fill: 114, position: top_left}", "ImageOps.pad(im, (50, 40), Image.BILINEAR, (114,) * 3, (0, 0))", 0},
		{"{op: scale_jitter, target_size: [40, 50], scale_range: [1.5, 1.5]}", "v2.ScaleJitter((50, 40), (1.5, 1.5))(im)", 0},
		{"{op: rotate, degrees: [33, 33]}", "F.rotate(im, 33)", 0},
		{"{op: rotate, degrees: [90, 90], expand: true}", "F.rotate(im, 90, expand=True)", 0},
		{"{op: rotate, degrees: [-140, -140], expand: true, interpolation: bilinear}", "F.rotate(im, -140, Image.BILINEAR, True)", 1},
		{fmt.Sprintf(affine, "nearest"), fmt.Sprintf(inPython, "NEAREST"), 0},
		{fmt.Sprintf(affine, "bilinear"), fmt.Sprintf(inPython, "BILINEAR"), 1},
		{fmt.Sprintf(affine, "bicubic"), fmt.Sprintf(inPython, "BICUBIC"), 1},
		{"{op: image_size, out: image}", "np.array(im.size[::-1])", 0},
	} {
		c.add(comparison{name: step.step, Measure: "levels", Data: noise, Python: step.python, tolerance: step.tolerance},
			graphFile(t, "", "{op: decode_image}, "+step.step, "image"), "--batch-size", "1")
	}

	// Two samples of 2000 from one distribution lie further apart than this once in ten thousand times.
	const samples, tolerance = 2000, 0.071
	coordinates := folderOfPNGs(t, painted(image.NewRGBA(image.Rect(0, 0, 48, 40)), func(x, y int) color.Color {
		return color.RGBA{uint8(5*x + 1), uint8(5*y + 1), 0, 0xff}
	}))
	for _, step := range []struct{ step, python string }{
		{"{op: rotate, degrees: [-20, 70]}", "v2.RandomRotation((-20, 70))"},
		{"{op: affine, degrees: 15, translate: [0.3, 0.1], scale: [0.7, 1.4], shear: [-5, 20, 0, 10]}", "v2.RandomAffine(15, (0.3, 0.1), (0.7, 1.4), (-5, 20, 0, 10))"},
		{"{op: perspective, p: 0.9, distortion_scale: 0.6, interpolation: nearest}", "v2.RandomPerspective(0.6, 0.9, Image.NEAREST)"},
		{"{op: zoom_out, p: 0.8, side_range: [1, 2]}", "v2.RandomZoomOut(0, (1, 2), 0.8)"},
		{"{op: scale_jitter, target_size: 40, interpolation: nearest}", "v2.ScaleJitter((40, 40), interpolation=Image.NEAREST)"},
	} {
		c.add(comparison{name: step.step, Measure: "distribution", Data: coordinates, tolerance: tolerance, Python: "v2.Compose([" + step.python + ", v2.CenterCrop(24)])"},
			graphFile(t, fmt.Sprint("epoch_size: ", samples), "{op: decode_image}, "+step.step+", {op: center_crop, size: 24}", "image"), "--batch-size", "1000")
	}
	c.measure()
}
