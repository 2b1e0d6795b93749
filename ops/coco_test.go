package ops_test

import (
	"strings"
	"testing"
)

// instances has an image of 1x4 pixels with four objects, of which one lies outside it, and an image with none.
const instances = `{"annotations": [
  {"image_id": 9, "category_id": 3, "bbox": [-1, 0, 2, 5], "segmentation": [[0, 0, 1, 0, 1, 1, 0, 1]], "keypoints": [0, 0, 2, 0, 0, 0, 1, 0, 1]},
  {"image_id": 9, "category_id": 3, "bbox": [4, 0, 2, 1]},
  {"image_id": 9, "category_id": 1, "bbox": [1, 0, 2, 1], "iscrowd": 1, "segmentation": {"size": [1, 4], "counts": [1, 2, 1]}},
  {"image_id": 9, "category_id": 3, "bbox": [3, 0, 1, 1], "iscrowd": 0, "segmentation": {"size": [1, 4], "counts": "31"}}],
 "categories": [{"id": 3, "name": "dog", "keypoints": ["L_paw", "R_paw", "tail"]}, {"id": 1, "name": "cat"}], "info": {"year": 2017},
 "images": [{"id": 9, "file_name": "a.png", "width": 4, "height": 1}, {"id": 2, "file_name": "b.png", "width": 4, "height": 1}]}`

func TestCOCO(t *testing.T) {
	const ids, wrong = "[N/A cat N/A dog]\n", "invalid_pipeline: c.json: "
	for _, c := range []struct{ keys, steps, outputs, from, to, want string }{
		{outputs: "boxes, label, crowd, masks, image_id",
			want: ids + "a.png [0 0 1 1 1 0 3 1 3 0 4 1] [3 1 3] [0 1 0] [1 0 0 0 0 1 1 0 0 0 0 1] [9]\nb.png [] [] [] [] [2]"},
		{steps: "{op: pad_batch, multiple: 2}", outputs: "boxes, masks", want: ids + "...\nb.png [] [] [0 4] [0 1 4]"},
		{steps: "{op: pad_batch, multiple: 2}", outputs: "keypoints", want: ids + "a.png [0 0 2 0 0 0 1 0 1" + strings.Repeat(" 0", 18) + "] [3 3 3]\n..."},
		{keys: "labels: from_0, crowds: false, skip_empty: true", outputs: "label", want: "[cat dog]\na.png [1 1]"},
		{keys: "labels: from_1", outputs: "label", want: "[N/A cat dog]\na.png [2 1 2]\nb.png []"},
		{keys: "skip_empty: true, class_weights: {cat: 0}", outputs: "label", want: "invalid_pipeline: the samples' weights add up to 0..."},
		{steps: "{op: center_crop, size: [1, 2]}", outputs: "label, masks", want: ids + "a.png [1] [1 1]\nb.png [] []"},
		{steps: "{op: flip, p: 1}", outputs: "keypoints", want: ids + "a.png [0 0 0 3 0 2 2 0 1 0 ..."},
		{steps: "{op: flip, p: 1}", outputs: "keypoints", from: `"L_paw", "R_paw"`, to: `"LPaw", "RPaw"`, want: ids + "a.png [0 0 0 3 0 2 2 0 1 0 ..."},
		{steps: "{op: flip, p: 1}", outputs: "keypoints", from: `"L_paw", "R_paw"`, to: `"pawL", "pawR"`, want: ids + "a.png [0 0 0 3 0 2 2 0 1 0 ..."},
		{outputs: "image_id", from: `{"ann`, to: "\ufeff{\"ann", want: ids + "a.png [9]\nb.png [2]"},
		{outputs: "label", from: `id": 9`, to: `id": "x"`, want: ids + "a.png [3 1 3]\nb.png []"},
		{outputs: "label", from: `"31"`, to: `"39"`, want: ids + "a.png [3 1 3]\nb.png []"},

		{outputs: "masks", from: `"31"`, to: `"39"`, want: `bad_sample: "a.png"...the dog at x=3, y=0 has run lengths that do not fit...`},
		{outputs: "masks", from: `[1, 4]`, to: `[4, 1]`, want: "bad_sample: ...run lengths for 4x1..."},
		{outputs: "masks", from: `[[0, 0, 1, 0, 1, 1, 0, 1]]`, to: `[]`, want: "bad_sample: ...has no segmentation..."},
		{outputs: "masks", from: `[[0,`, to: `[[1e30,`, want: "bad_sample: ...vertex..."},
		{outputs: "masks", from: `"height": 1`, to: `"height": 2e9`, want: "bad_sample: ...over_limit..."},
		{outputs: "image, boxes", from: `"height": 1`, to: `"height": 2`, want: "bad_sample: ...boxes is for a size of 2x4..."},
		{outputs: "keypoints", from: `"keypoints"`, to: `"other"`, want: "invalid_pipeline: c.json has no keypoints..."},
		{outputs: "image_id", from: `id": 9`, to: `id": "x"`, want: `invalid_pipeline: ..."x", which is no whole number...`},
		{outputs: "label", from: `"bbox"`, to: `"caption"`, want: wrong + `/annotations/0: an object needs...`},
		{outputs: "label", from: `[4, 0, 2, 1]`, to: `"4 0 2 1"`, want: wrong + "/annotations/1/bbox has the wrong type..."},
		{outputs: "label", from: `"id": 9`, to: `"id": 8`, want: wrong + `an object has the image_id 9, which is not in "images"`},
		{outputs: "label", from: `"id": 2`, to: `"id": 9`, want: wrong + "...both have the id 9"},
		{outputs: "label", from: `"id": 1`, to: `"id": 4`, want: wrong + "...category_id 1..."},
		{outputs: "label", from: `1}]}`, to: `1}]`, want: wrong + "...unexpected EOF..."},
		{outputs: "label", from: instances, to: "[]", want: wrong + "expected a JSON object..."},
	} {
		picture := grayPNG(t, 1, 2, 3, 4)
		root := folderOf(t, "c.json", strings.ReplaceAll(instances, c.from, c.to), "a.png", picture, "b.png", picture)
		text := "source: {op: coco, images: ., annotations: c.json, " + c.keys + "}\ngraph: [{op: decode_image}, " + c.steps + "]\noutputs: [" + c.outputs + "]"
		wantSpelt(t, text+"\nwith "+c.to, spelt(t, root, text), c.want)
	}
}
