package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/internal/simcuda"
	"github.com/stoker-ml/stoker/internal/testenv"
)

// annotated is a dataset for annotations_reference.py. Targets is a COCO file or a folder of masks.
type annotated struct {
	Images, Targets string
	outputs         string
}

const objectOutputs = "boxes, label, crowd, masks, image_id"

func generatedCOCO(t *testing.T) annotated {
	root := repository(t, "testdata", "coco")
	return annotated{filepath.Join(root, "train2017"), filepath.Join(root, "annotations", "instances_train2017.json"), objectOutputs + ", keypoints"}
}

func generatedPairs(t *testing.T) annotated {
	return annotated{repository(t, "testdata", "segmentation", "images"), repository(t, "testdata", "segmentation", "masks"), "mask"}
}

func (a annotated) pipeline(t *testing.T, sourceKeys, steps string) string {
	source, decode := "op: coco, annotations", "{op: decode_image}"
	if a.outputs == "mask" {
		source, decode = "op: paired_folders, masks", decode+", {op: decode_mask, in: mask}"
	}
	return pipelineFile(t, fmt.Sprintf("batch_size: 4\nsource: {%s: %q, images: %q, %s}\ngraph: [%s, %s]\noutputs: [image, %s]",
		source, a.Targets, a.Images, sourceKeys, decode, steps, a.outputs))
}

func TestAnnotationsMatchPycocotoolsAndTorchvision(t *testing.T) {
	t.Parallel()
	const script = "testdata/annotations_reference.py"
	type within = map[string]float64 // the largest difference of a field; for masks, the share of pixels that differ
	type trial struct {
		annotated
		Python, Out string
		tolerance   within
	}
	var trials []trial
	add := func(data annotated, sourceKeys, steps, python string, tolerance within) {
		out, pad := t.TempDir(), "{op: pad_batch, multiple: 8}"
		if strings.Contains(steps, "size:") {
			pad = "{op: pad_batch}" // images of one size are not padded
		}
		stoker(t, "run", data.pipeline(t, sourceKeys, steps+pad), "--device", "cpu", "--out", out)
		trials = append(trials, trial{data, python, out, tolerance})
	}

	awkward := t.TempDir()
	require(t, testenv.Python(t, script, "draw", awkward).Run())
	tiny := testenv.Corpus(t, "coco", "tiny-coco")
	people := annotated{filepath.Join(tiny, "val2017"), filepath.Join(tiny, "annotations", "person_keypoints_val2017.json"), objectOutputs + ", keypoints"}
	for _, data := range []annotated{
		{awkward, filepath.Join(awkward, "instances.json"), objectOutputs},
		generatedCOCO(t), generatedPairs(t),
	} {
		add(data, "", "", "v2.Identity()", nil)
	}

	add(annotated{people.Images, filepath.Join(tiny, "annotations", "instances_val2017.json"), objectOutputs}, "subset: 0.25", "", "v2.Identity()", nil)

	const fill, exact = "fill={tv_tensors.Mask: %d, 'others': 0}", 1e-3
	add(people, "skip_empty: true", "{op: flip, p: 1}, {op: center_crop, size: 200}, ",
		"v2.Compose([v2.RandomHorizontalFlip(1), v2.CenterCrop(200)])", within{"boxes": exact})
	for _, step := range []struct {
		step, python string
		tolerance    within
	}{
		{"{op: center_crop, size: [90, 120]}", "v2.CenterCrop((90, 120))", nil},
		{"{op: flip, p: 1, direction: vertical}, {op: pad, padding: [1, 2, 3, 4]}", "v2.Compose([v2.RandomVerticalFlip(1), v2.Pad([1, 2, 3, 4], FILL)])", nil},
		{"{op: resize, size: [101, 151]}", "resize(101, 151)", within{"boxes": exact, "keypoints": exact, "image": 1}},
		{"{op: rotate, degrees: [33, 33]}", "v2.RandomRotation((33, 33), FILL)", within{"boxes": exact, "keypoints": exact, "mask": exact, "masks": exact}},
		{"{op: affine, degrees: [-9, -9], scale: [1.4, 1.4], shear: [7, 7]}", "v2.RandomAffine((-9, -9), None, (1.4, 1.4), (7, 7), FILL)",
			within{"boxes": exact, "keypoints": exact, "mask": exact, "masks": exact, "image": 2}}, // a tie may fall to the next pixel
	} {
		add(generatedCOCO(t), "subset: 0.5", step.step+", ", strings.ReplaceAll(step.python, "FILL", fmt.Sprintf(fill, 0)), step.tolerance)
		add(generatedPairs(t), "subset: 0.3", step.step+", ", strings.ReplaceAll(step.python, "FILL", fmt.Sprintf(fill, 255)), step.tolerance)
	}

	cases, err := json.Marshal(trials)
	require(t, err)
	python := testenv.Python(t, script, "measure")
	python.Stdin = bytes.NewReader(cases)
	printed, err := python.Output()
	require(t, err)
	var results []within
	require(t, json.Unmarshal(printed, &results))
	for i, trial := range trials {
		for _, field := range strings.Split("image, padding, "+trial.outputs, ", ") {
			if got, measured := results[i][field]; !measured || got > trial.tolerance[field] {
				t.Errorf("%s on %s: %s differs by %v (measured: %v)", trial.Python, trial.Targets, field, got, measured)
			}
		}
	}
}

func TestAnnotationsDependOnNoSetting(t *testing.T) {
	t.Parallel()
	const steps = `{op: zoom_out, p: 0.5, side_range: [1, 1.5]}, {op: %s}, {op: flip, p: 0.5},
  {op: one_of, choices: [{op: rotate, degrees: 30}, {op: perspective, p: 1}, []]}, {op: scale_jitter, target_size: 48, scale_range: [0.5, 1.5]},
  {op: normalize}, {op: pad_batch, multiple: 4}`
	for graph, data := range map[string]annotated{
		fmt.Sprintf(steps, "iou_crop"):               generatedCOCO(t),
		fmt.Sprintf(steps, "random_crop, size: 100"): generatedPairs(t),
		"{op: views, count: 2, steps: [{op: random_resized_crop, size: 24}]}, {op: flip, p: 0.5}, {op: pad_batch}": generatedCOCO(t),
	} {
		pipeline := data.pipeline(t, "shuffle: true", graph)
		digest := func(flags string, env ...string) string {
			command := stokerCommand(t, append([]string{"run", pipeline, "--digest"}, strings.Fields(flags)...)...)
			command.Env = append(os.Environ(), env...)
			return succeed(t, command).stdout
		}
		want := digest("--device cpu --workers 1 --batch-size 1")
		for name, got := range map[string]string{
			"larger batches":   digest("--device cpu --workers 3 --batch-size 7 --last-batch pad"),
			"no fusion":        digest("--device cpu --fuse false"),
			"a GPU":            digest("--device cuda", simcuda.Env(t)...),
			"empty GPU arrays": digest("--device cuda --batch-size 1", simcuda.Env(t)...),
		} {
			if got != want {
				t.Errorf("%s with %s:\n%s\nwant\n%s", data.outputs, name, got, want)
			}
		}
	}
}
