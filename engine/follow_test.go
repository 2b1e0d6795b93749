package engine_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/engine"
)

func pairsText(steps, outputs string) string {
	data := get(filepath.Abs("../testdata/segmentation"))
	return fmt.Sprintf("device: cpu\nsource: {op: paired_folders, images: %q, masks: %q, epoch_size: 3}\ngraph: [{op: decode_image}, %s]\noutputs: [%s]\n",
		filepath.Join(data, "images"), filepath.Join(data, "masks"), steps, outputs)
}

func objectsText(steps, outputs string) string {
	data := get(filepath.Abs("../testdata/coco"))
	return fmt.Sprintf("device: cpu\nsource: {op: coco, images: %q, annotations: %q, epoch_size: 3}\ngraph: [{op: decode_image}, %s]\noutputs: [%s]\n",
		filepath.Join(data, "train2017"), filepath.Join(data, "annotations", "instances_train2017.json"), steps, outputs)
}

func TestAMaskFollowsItsImageIntoViewsAndBeyond(t *testing.T) {
	for _, steps := range []string{
		"{op: views, count: 2, steps: [{op: random_crop, size: 8}]}, {op: flip, p: 0.5}, {op: center_crop, size: 4}",
		"{op: views, count: 2, steps: [{op: invert, p: 0.5}]}, {op: one_of, choices: [{op: random_crop, size: 4}, {op: center_crop, size: 4}]}",
		"{op: views, count: 2, in: [image, mask], out: [a, b], steps: [{op: flip, p: 0.5}]}, {op: center_crop, size: 4}, {op: flip, p: 1, in: [a, b], out: [image, mask]}",
	} {
		outputs := outputsOf(t, t.TempDir(), pairsText("{op: decode_mask, in: mask}, "+steps, "image, mask"), true, "mask")
		if outputs == nil || !slices.Equal(outputs[0].Shape, []int{3, 2, 4, 4}) {
			t.Errorf("%s gives %v", steps, outputs)
		}
	}
}

func TestTheObjectsOfViewsArePadded(t *testing.T) {
	run := func(steps string) []engine.Tensor {
		return outputsOf(t, t.TempDir(), objectsText(steps+", {op: pad_batch}", "image, boxes, label"), true, "boxes", "label", "boxes_shape")
	}
	const crop = "{op: center_crop, size: 100}"
	single, views := run(crop), run("{op: views, count: 2, steps: ["+crop+"]}")
	for i, output := range single {
		var twice []byte
		for row := range slices.Chunk(output.Data, len(output.Data)/3) {
			twice = slices.Concat(twice, row, row)
		}
		wantEqual(t, "shape", views[i].Shape, slices.Insert(output.Shape, 1, 2))
		wantEqual(t, "data", views[i].Data, twice)
	}
}

func TestKeypointsSwapSidesAfterAGoFunction(t *testing.T) {
	run := func(steps string) []byte {
		return outputsOf(t, t.TempDir(), objectsText(steps+"{op: flip, p: 1}, {op: pad_batch}", "keypoints"), true, "keypoints")[0].Data
	}
	wantEqual(t, "keypoints", run("{op: test_copy, in: keypoints}, "), run(""))
}

func TestAnnotationsThatWouldNotFitAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		pairsText("{op: decode_mask}", "image, mask"):                                                                  "add in: mask",
		objectsText("{op: center_crop, size: 9, in: [image, boxes], out: [crop, boxes]}", "image, crop, boxes, label"): "has not followed the same steps",
		objectsText("{op: invert, p: 1, out: other}, {op: iou_crop, in: [image, other]}", "image"):                     "needs one image",
	} {
		_, err := engine.Load(write(filepath.Join(t.TempDir(), "p.yaml"), []byte(text)))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", text, want, err)
		}
	}
}
