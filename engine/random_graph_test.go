package engine_test

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/ops"
)

// copier is a plain Go function that changes nothing.
type copier struct{}

func init() {
	ops.Register[copier](ops.Spec{Name: "test_copy", Takes: []ops.Kind{"image", "mask", "boxes", "keypoints", "tensor"}})
}

func (*copier) Infer(in ops.Field) (ops.Field, error) { return in, nil }

func (*copier) Apply(in, out *ops.Array, _ *ops.Random) error {
	out.Reset(in.DType, in.Shape...)
	copy(out.Data, in.Data)
	return nil
}

// grammar writes graphs at random, many of them wrong.
type grammar struct {
	*rand.Rand
	operators, wirings []string
}

func (g grammar) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g grammar) steps(depth int) string {
	steps := make([]string, g.IntN(2+depth))
	for i := range steps {
		step := g.pick(g.operators...)
		if kind := g.IntN(6); depth > 0 && kind == 0 {
			step = fmt.Sprintf("one_of, choices: [[%s], [%s]]", g.steps(depth-1), g.steps(depth-1))
		} else if depth > 0 && kind == 1 {
			step = fmt.Sprintf("views, count: 2, steps: [%s]", g.steps(depth-1))
		}
		if g.IntN(3) == 0 {
			step += ", " + g.pick(g.wirings...)
		}
		if g.IntN(8) == 0 && !strings.Contains(step, " p:") {
			step += ", p: 0.5"
		}
		steps[i] = "{op: " + step + "}"
	}
	return strings.Join(steps, ", ")
}

// outputsOf returns the outputs of a pipeline's first batch in its second epoch, when caches are warm.
// It returns nil if the pipeline is refused for a reason that its author can act on.
func outputsOf(t *testing.T, folder, text string, fuse bool, names ...string) (outputs []engine.Tensor) {
	defer func() {
		if cause := recover(); cause != nil {
			t.Errorf("%s", text)
			panic(cause)
		}
	}()
	pipeline, err := engine.Load(write(filepath.Join(folder, "pipeline.yaml"), []byte(text)))
	if _, wrong := errors.AsType[engine.Problems](err); wrong {
		return nil
	}
	must(err)
	get(pipeline.Explain())
	get(pipeline.Mermaid())
	loader := get(pipeline.Open(t.Context(), engine.Setting("fuse", fuse)))
	defer func() { must(loader.Close()) }()
	for range 2 {
		for batch, err := range loader.Epoch(t.Context()) {
			if err != nil && (strings.Contains(err.Error(), "must have one size") || strings.Contains(err.Error(), "share a draw")) {
				return nil
			} else if err != nil {
				t.Fatalf("%s\n%v", text, err)
			}
			outputs = nil
			for _, name := range names {
				outputs = append(outputs, get(batch.Host(name)))
			}
			break
		}
	}
	return outputs
}

// The image and its mask come from one file, and every step treats the two alike, so they must stay equal.
// Graphs that share a fingerprint must also share their bytes.
func TestAMaskFitsItsImageInAnyGraphThatLoads(t *testing.T) {
	folder, levels := t.TempDir(), image.NewGray(image.Rect(0, 0, 12, 12))
	for i := range levels.Pix {
		levels.Pix[i] = uint8(i)
	}
	var file bytes.Buffer
	must(png.Encode(&file, levels))
	write(filepath.Join(folder, "a.png"), file.Bytes())
	writeList(folder, 6, func(int) string { return "a.png" })
	g := grammar{rand.New(rand.NewPCG(1, 2)), []string{
		"flip, p: 0.5", "flip, p: 1, direction: vertical", "random_crop, size: 12, padding: 3, fill: 255", "rotate, degrees: 40, fill: 255",
		"random_resized_crop, size: 12, interpolation: nearest", "posterize, p: 0.5, bits: 8", "cache", "test_copy",
	}, []string{"in: image", "out: other", "in: other, out: image", "in: [image, mask]", "in: [image, mask], out: [other, mask]", "in: [image, other]"}}
	ran, byState := 0, map[string][]engine.Tensor{}
	for range 300 {
		name := g.pick("image", "image", "other")
		text := fmt.Sprintf("device: cpu\nsource: {op: file_list, files: list.txt}\noutputs: [%s, mask]\n"+
			"graph: [{op: decode_mask}, {op: decode_image, mode: gray}, {op: test_copy, out: other}, {op: test_copy, in: image}, %s]", name, g.steps(2))
		outputs := outputsOf(t, folder, text, true, name, "mask")
		if outputs == nil {
			continue
		}
		ran++
		loader := get(load(folder, text).Open(t.Context()))
		state := string(loader.State())
		must(loader.Close())
		if earlier := byState[state]; earlier != nil && (!bytes.Equal(earlier[0].Data, outputs[0].Data) || !bytes.Equal(earlier[1].Data, outputs[1].Data)) {
			t.Fatalf("a graph with other bytes has the same fingerprint as:\n%s", text)
		}
		byState[state] = outputs
		images, masks := slices.Collect(slices.Chunk(outputs[0].Data, 144)), slices.Collect(slices.Chunk(outputs[1].Data, 144))
		most := max(len(images), len(masks)) // one of them may have no views
		for i := range most {
			if !bytes.Equal(images[i*len(images)/most], masks[i*len(masks)/most]) {
				t.Fatalf("mask %d does not fit:\n%s", i, text)
			}
		}
	}
	if ran < 100 {
		t.Errorf("only %d graphs ran", ran)
	}
}

func TestFusionChangesNoByteOfAnyGraphThatLoads(t *testing.T) {
	folder, coco := t.TempDir(), get(filepath.Abs("../testdata/coco"))
	g := grammar{rand.New(rand.NewPCG(3, 4)), []string{
		"flip, p: 0.5", "resize, size: [20, 28]", "resize, size: 17, interpolation: lanczos", "center_crop, size: 24", "pad, padding: 3",
		"random_crop, size: 20, pad_if_needed: true", "random_resized_crop, size: 16", "letterbox, size: 24", "rotate, degrees: 30, expand: true",
		"affine, degrees: 20", "perspective, p: 0.5", "iou_crop", "zoom_out, p: 0.5", "scale_jitter, target_size: 24", "rand_augment", "trivial_augment",
		"color_jitter, brightness: 0.4, contrast: 0.4, hue: 0.1", "equalize, p: 0.5", "gaussian_blur, kernel_size: 3", "gaussian_noise",
		"random_erasing, p: 0.5", "normalize", "cache", "image_size", "test_copy",
	}, []string{
		"in: image", "out: other", "in: other", "in: [image, other]", "in: [other, image]", "in: [image, boxes]", "in: boxes", "in: label", "in: masks",
		"in: [image, boxes, label, masks, keypoints]", "in: [image, boxes], out: [other, boxes]",
	}}
	ran := 0
	for range 100 {
		names := strings.Split(g.pick("image", "image, other", "image, boxes, label", "image, boxes, label, masks, keypoints"), ", ")
		text := fmt.Sprintf("device: cpu\nsource: {op: coco, images: %q, annotations: %q, epoch_size: 3}\noutputs: [%s]\n"+
			"graph: [{op: decode_image}, {op: resize, size: [24, 32]}, {op: invert, p: 1, out: other}, {op: flip, p: 1, in: image}, %s]",
			filepath.Join(coco, "train2017"), filepath.Join(coco, "annotations", "instances_train2017.json"), strings.Join(names, ", "),
			strings.TrimPrefix(g.steps(2)+", {op: pad_batch}", ", "))
		if len(names) > 2 {
			names = append(names, "boxes_shape", "label_shape")
		}
		fused := outputsOf(t, folder, text, true, names...)
		if fused == nil {
			continue
		}
		ran++
		for i, unfused := range outputsOf(t, folder, text, false, names...) {
			if !slices.Equal(unfused.Shape, fused[i].Shape) || !bytes.Equal(unfused.Data, fused[i].Data) {
				t.Fatalf("%s differs:\n%s", names[i], text)
			}
		}
		if last := len(names) - 1; last > 1 && len(fused[last].Shape) == len(fused[last-1].Shape) { // both are views, or neither
			for row, labels := range engine.Elements[int64](fused[last]) {
				if boxes := engine.Elements[int64](fused[last-1])[2*row]; boxes != labels {
					t.Fatalf("%d boxes have %d labels:\n%s", boxes, labels, text)
				}
			}
		}
	}
	if ran < 40 {
		t.Errorf("only %d graphs ran", ran)
	}
}
