package main

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/internal/testenv"
)

const (
	decodeColour = "{op: decode_image}, "
	decodeGray   = "{op: decode_image, mode: gray}, "
)

func TestAugmentationsMatchTorchvisionAndTimm(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "ref")
	c := &comparisons{t: t}
	addColourSteps(c)
	addPolicies(c)
	addRandomColourSteps(c)
	addMixing(c)
	c.measureWith("augment_reference.py")
}

// speckled is noise that leaves out the darkest and brightest levels, so that every transformation shows.
func speckled(seed uint64) image.Image {
	random := rand.New(rand.NewPCG(seed, 3))
	level := func() uint8 { return uint8(20 + random.IntN(100) + random.IntN(120)) }
	return painted(image.NewRGBA(image.Rect(0, 0, 27, 20)), func(int, int) color.Color { return color.RGBA{level(), level(), level(), 0xff} })
}

func addColourSteps(c *comparisons) {
	noise := noiseFolder(c.t, func(r image.Rectangle) draw.Image { return image.NewRGBA(r) })
	speckles := folderOfPNGs(c.t, speckled(1), speckled(2))
	for _, step := range []struct {
		data, step, python string
		tolerance          float64
	}{
		{noise, "grayscale", "v2.RandomGrayscale(1)(im)", 0},
		{noise, "invert", "F.invert(im)", 0},
		{noise, "solarize, threshold: 100", "F.solarize(im, 100)", 0},
		{noise, "posterize, bits: 3", "F.posterize(im, 3)", 0},
		{speckles, "equalize", "F.equalize(im)", 0},
		{speckles, "autocontrast", "F.autocontrast(im)", 0},
		{noise, "sharpness, sharpness_factor: 1.7", "F.adjust_sharpness(im, 1.7)", 0},
		{noise, "color_jitter, brightness: [1.3, 1.3]", "F.adjust_brightness(im, 1.3)", 0},
		{noise, "color_jitter, contrast: [0.6, 0.6]", "F.adjust_contrast(im, 0.6)", 0},
		{noise, "color_jitter, saturation: [1.9, 1.9]", "F.adjust_saturation(im, 1.9)", 0},
		{noise, "color_jitter, hue: [-0.2, -0.2]", "F.adjust_hue(im, -0.2)", 0},
		{speckles, "gaussian_blur, kernel_size: [3, 9], sigma: 1.6", "v2.GaussianBlur([3, 9], 1.6)(im)", 1},
		{speckles, "gaussian_noise, mean: 0.2, sigma: 0", "as_floats(v2.GaussianNoise(0.2, 0))(im).byte()", 0},
	} {
		for decode, mode := range map[string]string{decodeColour: "RGB", decodeGray: "L"} {
			python := fmt.Sprintf("np.atleast_3d((lambda im: %s)(im.convert(%q)))", step.python, mode)
			c.add(comparison{name: step.step + " on " + mode, Measure: "levels", Data: step.data, Python: python, tolerance: step.tolerance},
				graphFile(c.t, "", decode+"{p: 1, op: "+step.step+"}", "image"), "--batch-size", "1")
		}
	}
}

// addDraws compares many draws of some steps on one image.
func addDraws(c *comparisons, one comparison, samples int) {
	one.Data = folderOfPNGs(c.t, speckled(1))
	c.add(one, graphFile(c.t, fmt.Sprint("epoch_size: ", samples), one.name, "image"), "--batch-size", "1000")
}

// again measures the latest case in another way.
func (c *comparisons) again(measure string, tolerance float64) {
	last := c.cases[len(c.cases)-1]
	last.Measure, last.tolerance = measure, tolerance
	c.cases = append(c.cases, last)
}

// These steps have finitely many outcomes. The reference lists them all, with their exact odds.
func addPolicies(c *comparisons) {
	const samples, deviations = 3000, 4
	for _, policy := range []struct {
		steps, python string
		tolerance     float64
	}{
		{decodeColour + "{op: color_jitter, brightness: [1.4, 1.4], contrast: [0.7, 0.7], saturation: [1.6, 1.6], hue: [0.1, 0.1]}",
			"v2.ColorJitter([1.4, 1.4], [0.7, 0.7], [1.6, 1.6], [0.1, 0.1])", 0},
		{decodeColour + "{op: rand_augment}", "v2.RandAugment()", 0},
		{decodeGray + "{op: rand_augment, num_ops: 1, magnitude: 30, fill: 77}", "v2.RandAugment(1, 30, fill=77)", 0},
		{decodeColour + "{op: rand_augment, num_ops: 1, magnitude: 7, num_magnitude_bins: 11, interpolation: bilinear, fill: [9, 99, 199]}",
			"v2.RandAugment(1, 7, 11, Image.BILINEAR, (9, 99, 199))", 1},
		{decodeColour + "{op: trivial_augment}", "v2.TrivialAugmentWide()", 0},
		{decodeColour + "{op: auto_augment}", "v2.AutoAugment()", 0},
		{decodeColour + "{op: auto_augment, policy: cifar10}", "v2.AutoAugment(v2.AutoAugmentPolicy.CIFAR10)", 0},
		{decodeColour + "{op: auto_augment, policy: svhn}", "v2.AutoAugment(v2.AutoAugmentPolicy.SVHN)", 0},
		{decodeColour + "{op: rand_augment, timm: rand-m7-n1-inc1}", "timm_policy('rand-m7-n1-inc1')", 1},
		{decodeColour + "{op: rand_augment, timm: rand-m3-n1-p0.9, interpolation: bicubic, fill: 0}",
			"timm_policy('rand-m3-n1-p0.9', interpolation='bicubic', mean=(0, 0, 0))", 1},
		{decodeColour + "{op: rand_augment, timm: rand-m20-mmax14-inc0, interpolation: nearest}",
			"timm_policy('rand-m20-mmax14-inc0', interpolation='nearest')", 0},
	} {
		addDraws(c, comparison{name: policy.steps, Measure: "outcomes", Python: policy.python, tolerance: policy.tolerance}, samples)
		c.again("odds", deviations)
	}
}

func addRandomColourSteps(c *comparisons) {
	// Two samples of 2000 from one distribution lie further apart than this once in ten thousand times.
	const samples, tolerance = 2000, 0.071
	for _, step := range [][2]string{
		{"{op: color_jitter, brightness: 1.2, contrast: 0.4, saturation: [0.5, 3], hue: 0.1}", "v2.ColorJitter(1.2, 0.4, [0.5, 3], 0.1)"},
		{"{op: gaussian_blur, kernel_size: 7}", "v2.GaussianBlur(7)"},
		{"{op: gaussian_noise}", "as_floats(v2.GaussianNoise())"},
		{"{op: rand_augment, timm: rand-m7-mstd2-inc1}", "timm_policy('rand-m7-mstd2-inc1')"},
		{"{op: rand_augment, timm: rand-m9-n1-p1-mstd101}", "timm_policy('rand-m9-n1-p1-mstd101')"},
		{"{op: random_erasing, p: 0.5}", "v2.RandomErasing()"},
		{"{op: random_erasing, p: 1, scale: [0.3, 0.9], ratio: [1, 4], value: [1, 2, 250]}", "v2.RandomErasing(1, [0.3, 0.9], [1, 4], [1, 2, 250])"},
		{"{op: normalize}, {op: random_erasing, p: 1, value: -1.5}", "after_normalize(v2.RandomErasing(1, value=-1.5))"},
		{"{op: normalize}, {op: random_erasing, p: 0.8, value: random, count: [1, 3], scale: [0.02, 1/3], ratio: [0.3, 10/3]}",
			"timm_erasing(probability=0.8, mode='pixel', max_count=3)"},
	} {
		addDraws(c, comparison{name: decodeColour + step[0], Measure: "changes", Python: step[1], tolerance: tolerance}, samples)
	}
}

// fourClasses has one image in each class, so that labels show which rows were mixed.
func fourClasses(t *testing.T) string {
	root := t.TempDir()
	for class := range uint64(4) {
		if err := os.Rename(folderOfPNGs(t, speckled(class)), filepath.Join(root, fmt.Sprint(class))); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func addMixing(c *comparisons) {
	// The tolerance is that of two samples of 600, as above.
	const batches, tolerance, rounding = 600, 0.129, 2e-7
	data := fourClasses(c.t)
	add := func(one comparison, samples int) {
		one.Data = data
		c.add(one, graphFile(c.t, fmt.Sprint("epoch_size: ", samples), decodeColour+"{op: normalize}, "+one.name, "image, label"), "--batch-size", "4")
	}
	add(comparison{name: "{op: one_hot, classes: 7, smoothing: 0.1}", Measure: "soft_labels", Python: "timm.data.mixup.mixup_target(torch.arange(4), 7, 1, 0.1)"}, 4)
	for _, mixer := range [][2]string{{"mixup, alpha: 0.2", "v2.MixUp(alpha=0.2, num_classes=4)"}, {"cutmix", "v2.CutMix(num_classes=4)"}} {
		add(comparison{name: "{op: one_hot, classes: 4}, {op: " + mixer[0] + "}", Measure: "mixes", Python: mixer[1], tolerance: tolerance}, 4*batches)
		c.again("mixed", rounding)
	}
	add(comparison{Measure: "mixes", tolerance: tolerance,
		name: "{op: one_hot, classes: 4, smoothing: 0.1}, " +
			"{op: one_of, p: 0.8, weights: [7, 3], choices: [{op: mixup, alpha: 0.8, pairing: flip}, {op: cutmix, alpha: 2, pairing: flip}]}",
		Python: "timm_mixing(mixup_alpha=0.8, cutmix_alpha=2, prob=0.8, switch_prob=0.3)"}, 4*batches)
}

func TestAugmentationsRefuseMistakes(t *testing.T) {
	t.Parallel()
	const deep = "{op: decode_image, dtype: uint16}, "
	for steps, want := range map[string]string{
		deep + "{op: invert, p: 1}":                                           "16-bit",
		deep + "{op: random_erasing, p: 1}":                                   "16-bit",
		deep + "{op: trivial_augment}":                                        "16-bit",
		decodeGray + "{op: auto_augment, fill: [1, 2, 3]}":                    "a colour fill needs",
		decodeGray + "{op: random_erasing, p: 1, value: [1, 2, 3]}":           "for a gray image",
		decodeColour + "{op: random_erasing, p: 1, value: 0.5}":               "a whole level",
		decodeColour + "{op: random_erasing, p: 1, value: pixel}":             `value cannot be "pixel"`,
		decodeColour + "{op: random_erasing, p: 1, count: [3, 1]}":            "count runs backwards",
		decodeColour + "{op: color_jitter, contrast: [2, 1]}":                 "contrast runs backwards",
		decodeColour + "{op: solarize, p: 1, threshold: 0.5}":                 "a whole number from 0 up to 256",
		decodeColour + "{op: gaussian_blur, kernel_size: [3, 4]}":             "kernel_size is even",
		decodeColour + "{op: rand_augment, magnitude: 31}":                    "give at most 30",
		decodeColour + "{op: rand_augment, timm: augmix-m5}":                  "not one of timm's RandAugment strings",
		decodeColour + "{op: rand_augment, timm: rand-m9-t3a}":                `"t3a" is not supported`,
		decodeColour + "{op: rand_augment, timm: rand-m9, num_ops: 3}":        "timm's string replaces",
		decodeColour + "{op: one_hot, classes: 4}, {op: one_hot, classes: 4}": "one int64 label",
	} {
		result := finish(t, stokerCommand(t, "check", graphFile(t, "", steps, "image, label"), "--set", "data=."))
		if result.status != 2 || !strings.Contains(result.stderr, want) {
			t.Errorf("%s: status %d and\n%s\nwant %q", steps, result.status, result.stderr, want)
		}
	}
}

func TestLabelBeyondTheClassesIsABadSample(t *testing.T) {
	t.Parallel()
	pipeline, data := graphFile(t, "", "{op: one_hot, classes: 3}", "label"), fourClasses(t)
	if said := finish(t, stokerCommand(t, "run", pipeline, "--set", "data="+data, "--device", "cpu")).stderr; !strings.Contains(said, "the label is 3") {
		t.Errorf("the run said %q", said)
	}
	if digest := digestOf(t, pipeline, data, "--on-error", "skip"); strings.Count(digest, "\n") != 3 {
		t.Errorf("skipping leaves\n%s", digest)
	}
}
