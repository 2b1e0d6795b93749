package ops_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/internal/npy"
	"github.com/stoker-ml/stoker/internal/tensor"
	"github.com/stoker-ml/stoker/internal/testenv"
)

// npyOf is an .npy file. Its shape is spelt as in Python, and may be followed by F for Fortran order.
func npyOf[T tensor.Number](shape string, numbers ...T) string {
	shape, fortran := strings.CutSuffix(shape, "F")
	stored := npy.TypeOf(tensor.DType(fmt.Sprintf("%T", *new(T))))
	header := fmt.Sprintf("{'descr': '<%c%d', 'fortran_order': %s, 'shape': (%s), }\n", stored.Kind, stored.Size, map[bool]string{true: "True", false: "False"}[fortran], shape)
	return "\x93NUMPY\x01\x00" + string([]byte{byte(len(header)), 0}) + header + string(tensor.Bytes(numbers))
}

func counting[T tensor.Number](count int) []T {
	numbers := make([]T, count)
	for i := range numbers {
		numbers[i] = T(i)
	}
	return numbers
}

func TestArrayStepsMatchNumPyAndTorchvision(t *testing.T) {
	root := t.TempDir()
	output, err := testenv.Python(t, filepath.Join("testdata", "arrays.py"), root).Output()
	var cases []struct {
		Steps, DType string
		Shape        tensor.Shape
		Tolerance    float64
	}
	if err != nil || json.Unmarshal(output, &cases) != nil || len(cases) == 0 {
		t.Fatalf("%v: %.200s", err, output)
	}
	for i, c := range cases {
		file, err := os.ReadFile(filepath.Join(root, fmt.Sprint(i, "_out.npy")))
		must(t, err)
		want, err := npy.Parse(file)
		must(t, err)
		must(t, os.Rename(filepath.Join(root, fmt.Sprint(i, "_in.npy")), filepath.Join(root, "case.npy")))
		for _, declared := range []string{c.Shape.String(), "[" + strings.Repeat("-1, ", len(c.Shape)) + "]"} {
			loader, err := openIn(t, root, fmt.Sprintf("source: {op: numpy, root: ., fields: {x: {from: case*.npy, dtype: %s, shape: %s}}}\ngraph: [%s]\noutputs: [x]", c.DType, declared, c.Steps))
			must(t, err)
			for batch, err := range loader.Epoch(t.Context()) {
				must(t, err)
				got := batch.Tensor("x")
				near := func(a, b float32) bool { return math.Abs(float64(a-b)) <= c.Tolerance }
				same := bytes.Equal(got.Data, want.Data) || c.Tolerance > 0 && slices.EqualFunc(engine.Elements[float32](got), tensor.View[float32](want.Data), near)
				if string(got.DType) != want.Name() || !slices.Equal(got.Shape[1:], want.Shape) || !same {
					t.Errorf("%s on %s %s gives %s %v, want %s %v; the same numbers: %v", c.Steps, c.DType, declared, got.DType, got.Shape[1:], want.Name(), want.Shape, same)
				}
			}
		}
	}
}

func TestVolumeAndLabelsShareADraw(t *testing.T) {
	root := folderOf(t, "a_x.npy", npyOf("1, 4, 5, 6", counting[float32](120)...), "a_y.npy", npyOf("4, 5, 6", counting[int16](120)...))
	loader, err := openIn(t, root, `
source:
  op: numpy
  root: .
  repeat: 1000
  epoch_size: 1000
  fields: {x: {from: "*_x.npy", dtype: float32, shape: [1, -1, -1, -1]}, y: {from: "*_y.npy", dtype: int64, shape: [-1, -1, -1]}}
graph:
  - {op: random_crop, size: [2, 3, 5], in: [x, y]}
  - {op: flip, p: 0.5, axis: -3}
outputs: [x, y]`)
	must(t, err)
	corners := map[int64]bool{}
	for batch, err := range loader.Epoch(t.Context()) {
		must(t, err)
		labels := engine.Elements[int64](batch.Tensor("y"))
		if !slices.EqualFunc(engine.Elements[float32](batch.Tensor("x")), labels, func(x float32, y int64) bool { return x == float32(y) }) {
			t.Fatal("the volume and its labels have moved apart")
		}
		for crop := range slices.Chunk(labels, 2*3*5) {
			corners[crop[0]] = true
		}
	}
	if want := 4 * 3 * 2; len(corners) != want { // a flip brings the last slice first
		t.Errorf("the crops begin at %d places, want %d", len(corners), want)
	}
}

func TestArrayStaysInLineWithItsImage(t *testing.T) {
	var picture bytes.Buffer
	must(t, png.Encode(&picture, &image.Gray{Pix: counting[uint8](35), Stride: 7, Rect: image.Rect(0, 0, 7, 5)}))
	root := folderOf(t, "a.png", picture.String(), "a.npy", npyOf("5, 7", counting[uint8](35)...), "b.npy", npyOf("7, 5", counting[uint8](35)...),
		"a.csv", "photo,depth\na.png,a.npy\n", "b.csv", "photo,depth\na.png,b.npy\n")
	const pipeline = `
source: {op: file_list, files: %s, repeat: 30, epoch_size: 30, fields: {data: photo, depth: depth}}
graph:
  - {op: decode_image, mode: gray}
  - {op: decode_numpy, in: depth, dtype: uint8, shape: [-1, -1]}
  - {op: random_crop, size: [8, 4], padding: [1, 0, 2, 1], pad_if_needed: true, fill: 99, in: [depth, image]}
  - {op: flip, p: 0.5}
outputs: [image, depth]`
	lines := strings.Split(spelt(t, root, fmt.Sprintf(pipeline, "a.csv")), "\n")[1:]
	for _, line := range lines {
		if picture, depth, _ := strings.Cut(strings.TrimPrefix(line, "a.png "), "] "); picture+"]" != depth {
			t.Errorf("the image and the array differ: %s", line)
		}
	}
	if slices.Sort(lines); len(slices.Compact(lines)) < 10 {
		t.Errorf("too few different crops: %v", lines)
	}
	wantSpelt(t, "another size", spelt(t, root, fmt.Sprintf(pipeline, "b.csv")), "bad_sample: ...depth is [7, 5] and image is [5, 7], so they would not stay in line...")
}

func TestImagesKeepTheirLimits(t *testing.T) {
	for step, want := range map[string]string{
		"{op: center_crop, size: [2, 2, 2]}":  "an image cannot be cropped to [2 2 2]",
		"{op: random_crop, size: [-1, 2]}":    "an image cannot be cropped to [-1 2]",
		"{op: pad, padding: [1, 2, 3]}":       "no depth to pad",
		"{op: pad, padding: 1, fill: 0.5}":    "cannot be filled with 0.5",
		"{op: flip, p: 1, axis: 0}":           "axis is for arrays",
		"{op: normalize, std: 58}":            "divide levels by 255",
		"{op: normalize, mean: [0, 0]}":       "2 values are given for 3 channels",
		"{op: normalize, standardize: 0}":     "standardize is for arrays",
		"{op: normalize}, {op: normalize}":    "has been normalized",
		"{op: flip, p: 1, in: masks}":         "mask for each of boxes",
		`{op: slice, index: "1:", in: label}`: "has a row for each of boxes",
	} {
		const source = "source: {op: coco, images: ., annotations: a.json}\noutputs: [image]\n"
		wantSpelt(t, step, spelt(t, t.TempDir(), source+"graph: [{op: decode_image}, "+step+"]"), "invalid_pipeline: ..."+want+"...")
	}
}

func TestArrayMistakes(t *testing.T) {
	root := folderOf(t, "a_x.npy", npyOf("2, 3", []float32{0, 1, 2, 3, 4, 0.5}...), "a_y.npy", npyOf("3, 2", counting[uint8](6)...), "a_z.npy", npyOf[uint8]("2, 0"))
	for steps, want := range map[string]string{
		"{op: cast, dtype: int64}":                                       "bad_sample: ...int64 cannot hold 0.5...",
		"{op: reshape, shape: [4, -1]}":                                  "bad_sample: ...[2, 3], and cannot be reshaped to [4, ?]...",
		"{op: reshape, shape: [4], in: y}":                               "invalid_pipeline: ...cannot be reshaped to [4]...",
		"{op: reshape, shape: [-1, -1]}":                                 "invalid_pipeline: ...write -1 once...",
		"{op: transpose, axes: [0, 1, 2]}":                               "invalid_pipeline: ...3 axes are given...",
		"{op: transpose, axes: [1, -1]}":                                 "invalid_pipeline: ...the axis 1 is named twice...",
		`{op: slice, index: "::0"}`:                                      `invalid_pipeline: ...cannot have "::0"...`,
		`{op: slice, index: "0, 0, 0"}`:                                  "invalid_pipeline: ...too few axes...",
		`{op: slice, index: "2"}`:                                        "invalid_pipeline: ...axis 0 of [2, ?] has no place 2...",
		`{op: slice, index: ":, -4"}`:                                    "bad_sample: ...axis 1 of [2, 3] has no place -4...",
		"{op: flip, p: 1, axis: 2}":                                      "invalid_pipeline: ...has no axis 2...",
		"{op: flip, p: 1, in: [x, y]}":                                   "bad_sample: ...x is [2, 3] and y is [3, 2]...",
		"{op: center_crop, size: 2, in: [x, y]}":                         "bad_sample: ...would not stay in line...",
		"{op: random_crop, size: [1, 1, 1]}":                             "invalid_pipeline: ...too few axes...",
		"{op: random_crop, size: [3, 1]}":                                "invalid_pipeline: ...set pad_if_needed...",
		"{op: random_crop, size: [1, 4]}":                                "bad_sample: ...the array is [2, 3], and the crop [1, 4]...",
		"{op: center_crop, size: 1000000}":                               "invalid_pipeline: ...the limit is...",
		"{op: pad, padding: 1, fill: -1, in: y}":                         "invalid_pipeline: ...cannot be filled with [-1]...",
		"{op: pad, padding: 1, padding_mode: edge, in: z}":               "bad_sample: ...nothing to repeat...",
		"{op: normalize, mean: [1, 2, 3]}":                               "invalid_pipeline: ...3 values are given...",
		"{op: normalize, mean: [1, 2], layout: hwc}":                     "bad_sample: ...are for 2 channels...",
		"{op: normalize, mean: 1, standardize: 0}":                       "invalid_pipeline: ...takes the place of mean and std...",
		"{op: flip, p: 0.5, in: [x, y]}, {op: normalize}":                `invalid_pipeline: ...would apply to both "x" and "y"...`,
		`{op: slice, index: None}, {op: normalize, standardize: [0, 2]}`: "invalid_pipeline: ...next to each other...",
	} {
		wantSpelt(t, steps, spelt(t, root, `
source:
  op: numpy
  root: .
  fields:
    x: {from: "*_x.npy", dtype: float32, shape: [2, -1]}
    y: {from: "*_y.npy", dtype: uint8, shape: [3, 2]}
    z: {from: "*_z.npy", dtype: uint8, shape: [2, -1]}
outputs: [x, y, z]
graph: [`+steps+"]"), want)
	}
}
