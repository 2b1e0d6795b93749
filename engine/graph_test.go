package engine_test

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/ops"
)

// transposer is a plain Go function on pixels. It can also misbehave.
type transposer struct {
	Fault string `param:"fault"`
}

func init() {
	ops.Register[transposer](ops.Spec{Name: "test_transpose", Takes: []ops.Kind{"image"}})
	ops.Register[transposer](ops.Spec{Name: "test_mirror", Takes: []ops.Kind{"image"}, Geometric: true})
}

func (*transposer) Infer(in ops.Field) (ops.Field, error) {
	in.Shape = []int{in.Shape[1], in.Shape[0], in.Shape[2]}
	return in, nil
}

func (o *transposer) Apply(in, out *ops.Array, _ *ops.Random) error {
	height, width := in.Shape[0], in.Shape[1]
	switch out.Reset("uint8", width, height, 3); o.Fault {
	case "shape":
		out.Reset("uint8", 1)
		return nil
	case "share":
		out.Data = in.Data
		return nil
	case "sample":
		return ops.BadSample("not today")
	case "panic":
		panic("oh dear")
	}
	for i := range height * width {
		copy(out.Data[3*(i%width*height+i/width):][:3], in.Data[3*i:])
	}
	return nil
}

func graphText(steps, outputs string) string {
	return "device: cpu\nbatch_size: 400\nsource: {op: file_list, files: list.txt, epoch_size: 400}\n" +
		"graph: [{op: decode_image}, " + steps + "]\noutputs: [" + outputs + "]\n"
}

// firstBatch runs steps on one picture of 16x16, many times over.
func firstBatch(t *testing.T, steps, outputs string) (*engine.Batch, error) {
	for batch, err := range open(t, load(dataset(t, 1, 16), graphText(steps, outputs))).Epoch(t.Context()) {
		return batch, err
	}
	return nil, errors.New("no batch")
}

// pictures counts how often each distinct picture of the given number of bytes occurs in an output.
func pictures(t *testing.T, steps string, size int) map[string]int {
	counts := map[string]int{}
	for picture := range slices.Chunk(get(firstBatch(t, steps, "image")).Tensor("image").Data, size) {
		counts[string(picture)]++
	}
	return counts
}

func only(t *testing.T, steps string, size int) string {
	counts := pictures(t, steps, size)
	for picture := range counts {
		if len(counts) == 1 {
			return picture
		}
	}
	t.Fatalf("%s gives %d pictures", steps, len(counts))
	return ""
}

func TestOneOfPicksByItsWeights(t *testing.T) {
	const size, across, down = 16 * 16 * 3, "{op: flip, p: 1}", "{op: flip, p: 1, direction: vertical}"
	counts := pictures(t, "{op: one_of, p: 0.8, weights: [3, 1, 0], choices: ["+across+", ["+across+", "+down+"], "+down+"]}", size)
	for steps, share := range map[string]float64{across: 0.6, across + ", " + down: 0.2, down: 0, "{op: flip, p: 0}": 0.2} {
		if got := float64(counts[only(t, steps, size)]) / 400; math.Abs(got-share) > 4*math.Sqrt(share*(1-share)/400) {
			t.Errorf("%s has a share of %v, want %v", steps, got, share)
		}
	}
}

func TestViewsDrawIndependentlyAndLaterStepsApplyToEach(t *testing.T) {
	const crop, flip, size = "{op: center_crop, size: 4}", "{op: flip, p: 0.5}", 4 * 4 * 3
	batch := get(firstBatch(t, "{op: views, count: 2, out: pair, steps: ["+flip+"]}, "+crop, "pair, image"))
	if pair, whole := batch.Tensor("pair").Shape, batch.Tensor("image").Shape; !slices.Equal(pair, []int{400, 2, 4, 4, 3}) || !slices.Equal(whole, []int{400, 16, 16, 3}) {
		t.Fatalf("the shapes are %v and %v", pair, whole)
	}
	counts := map[string]int{}
	for pair := range slices.Chunk(batch.Tensor("pair").Data, 2*size) {
		counts[string(pair)]++
	}
	either := []string{only(t, crop, size), only(t, crop+", {op: flip, p: 1}", size)}
	for i := range 4 {
		if count := counts[either[i/2]+either[i%2]]; count < 65 || count > 135 {
			t.Errorf("combination %d comes %d times in 400", i, count)
		}
	}
}

func TestAFunctionSeesPixelsAndLaterStepsSeeItsResult(t *testing.T) {
	const crop, size = "{op: center_crop, size: [6, 10]}, ", 6 * 10 * 3
	if got, want := only(t, crop+"{op: test_transpose}, {op: flip, p: 1}", size), only(t, crop+"{op: rotate, degrees: [-90, -90], expand: true}", size); got != want {
		t.Error("a transpose and a flip are not a quarter turn")
	}
	for fault, want := range map[string]struct {
		reason engine.Reason
		text   string
	}{
		"shape":  {engine.Internal, "test_transpose made uint8 [1]"},
		"share":  {engine.Internal, "test_transpose gave out the memory of in"},
		"sample": {engine.BadSample, `"000.jpg": test_transpose: unsupported: not today`},
		"panic":  {engine.Internal, "oh dear"},
	} {
		if _, err := firstBatch(t, "{op: test_transpose, fault: "+fault+"}", "image"); engine.ReasonOf(err) != want.reason || !strings.Contains(err.Error(), want.text) {
			t.Errorf("%s: got %v", fault, err)
		}
	}
}

func TestPadBatchPadsBelowAndRightAndGivesShapes(t *testing.T) {
	const wide, tall = "{op: center_crop, size: [2, 5]}", "{op: center_crop, size: [3, 1]}"
	batch := get(firstBatch(t, "{op: one_of, choices: ["+wide+", "+tall+"]}, {op: pad_batch, multiple: 2, fill: 7}", "image"))
	if shape := batch.Tensor("image").Shape; !slices.Equal(shape, []int{400, 4, 6, 3}) {
		t.Fatalf("the shape is %v", shape)
	}
	const size = 4 * 6 * 3
	want := map[[3]int64]string{
		{2, 5, 3}: only(t, wide+", {op: pad, padding: [0, 0, 1, 2], fill: 7}", size),
		{3, 1, 3}: only(t, tall+", {op: pad, padding: [0, 0, 5, 1], fill: 7}", size),
	}
	shapes := engine.Elements[int64](batch.Tensor("image_shape"))
	for row := range 400 {
		if string(batch.Tensor("image").Data[row*size:][:size]) != want[[3]int64(shapes[3*row:])] {
			t.Fatalf("row %d, of shape %v, is wrong", row, shapes[3*row:][:3])
		}
	}
}

func TestMistakesInTheWiringAreExplained(t *testing.T) {
	const mask, crop = "{op: decode_mask}, ", "{op: center_crop, size: 4}"
	for _, c := range []struct{ steps, outputs, want string }{
		{crop + ", {op: decode_mask}", "image, mask", `"mask" has not followed the geometric steps of "image"`},
		{mask + "{op: center_crop, size: 4, in: image, out: crop}", "crop, mask", "list both in its in and out"},
		{mask + "{op: decode_image, out: other}, " + crop, "other, mask", `unclear which image "mask" belongs to`},
		{"{op: one_of, choices: [{op: normalize}, []]}", "image", "keep decoding, normalize and views outside one_of"},
		{"{op: one_of, weights: [1], choices: [[], []]}", "image", "the weights do not fit"},
		{"{op: one_of, choices: [{op: flop}]}", "image", `did you mean "flip"`},
		{"{op: views, count: 2, steps: []}, {op: views, count: 2, steps: []}", "image", "views cannot be taken of views"},
		{"{op: pad_batch}, " + crop, "image", "move it above pad_batch"},
		{"{op: pad_batch, fill: -1}", "image", "cannot hold this fill"},
		{"{op: normalize}, " + crop, "image", "move this step above normalize"},
		{mask + "{op: one_of, choices: [{op: flip, p: 1}, [{op: flip, p: 1, out: other}, {op: invert, p: 1, out: image}]]}", "image, mask", "has not followed"},
		{"{op: views, count: 2, in: label, steps: [" + crop + "]}", "label", "tensor int64 [] has too few axes"},
		{"{op: iou_crop}", "image", "needs one image, with boxes"},
		{mask + "{op: test_mirror}", "image, mask", "has not followed"},
		{mask + "{op: test_mirror, in: [image, mask]}", "image, mask", "which is a plain Go function"},
		{mask + "{op: normalize}, {op: one_hot, classes: 2}, {op: cutmix}", "image, mask", `"mask" cannot follow cutmix`},
		{crop + ", {op: pad_batch, multiple: 32}", "image", "a fixed side of 4, which is not a multiple of 32"},
		{"{op: random_erasing, p: 1, in: label}", "image", "random_erasing works on images"},
		{"{op: views, count: 2, out: a, steps: []}, {op: views, count: 3, in: image, out: b, steps: []}, {op: flip, p: 1, in: [a, b]}", "a", `"a" has 2 views and "b" has 3`},
	} {
		_, err := engine.Load(write(filepath.Join(t.TempDir(), "p.yaml"), []byte(graphText(c.steps, c.outputs))))
		if problems, _ := errors.AsType[engine.Problems](err); len(problems) != 1 || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: want one problem with %q, got %v", c.steps, c.want, err)
		}
	}
}

func TestPreviewUndoesNormalize(t *testing.T) {
	folder := dataset(t, 1, 16)
	sheet := func(steps string) *image.RGBA {
		return get(load(folder, graphText(steps, "image, label")).Preview(t.Context(), 2)).(*image.RGBA)
	}
	plain := sheet("{op: flip, p: 0}")
	if normalized := sheet("{op: normalize, mean: [0.1, 0.5, 0.9], std: 0.2, dtype: float16}"); !slices.Equal(plain.Pix, normalized.Pix) {
		t.Error("the sheets differ")
	}
	first := only(t, "{op: flip, p: 0}", 16*16*3)
	if got, want := plain.RGBAAt(10, 10), (color.RGBA{first[0], first[1], first[2], 255}); got != want {
		t.Errorf("the first pixel is drawn as %v, want %v", got, want)
	}
}

func TestOperatorsFromAnotherModule(t *testing.T) {
	root, module := get(filepath.Abs("..")), t.TempDir()
	example := filepath.Join(root, "examples", "operator")
	write(filepath.Join(module, "main.go"), get(os.ReadFile(filepath.Join(example, "main.go"))))
	write(filepath.Join(module, "go.sum"), get(os.ReadFile(filepath.Join(root, "go.sum"))))
	requirements := strings.Replace(string(get(os.ReadFile(filepath.Join(root, "go.mod")))), "github.com/stoker-ml/stoker", "trainer", 1)
	write(filepath.Join(module, "go.mod"), fmt.Appendf([]byte(requirements),
		"require github.com/stoker-ml/stoker v0.0.0\nreplace github.com/stoker-ml/stoker => %q\n", root))
	build := exec.CommandContext(t.Context(), "go", "build", "-o", "trainer.exe")
	build.Dir, build.Stderr = module, t.Output()
	run := exec.CommandContext(t.Context(), filepath.Join(module, "trainer.exe"))
	run.Dir, run.Stderr = example, t.Output()
	must(build.Run())
	if output, err := run.Output(); err != nil || !regexp.MustCompile(`^\[4, 8, 8, 3\] \[\d+ \d+ \d+ \d+\]\n$`).Match(output) {
		t.Errorf("%v: %s", err, output)
	}
}
