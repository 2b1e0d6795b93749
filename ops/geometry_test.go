package ops

import (
	"encoding/json"
	"image"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/random"
	"github.com/stoker-ml/stoker/internal/scene"
	"github.com/stoker-ml/stoker/internal/tensor"
	"github.com/stoker-ml/stoker/internal/testenv"
)

func TestPerspectiveTakesCornersToCorners(t *testing.T) {
	corners, far := [4]image.Point{{3, 7}, {90, 1}, {71, 55}, {12, 40}}, image.Pt(99, 59)
	m, convex := quadToRectangle(corners, far)
	for i, want := range []image.Point{{0, 0}, {far.X, 0}, far, {0, far.Y}} {
		row := func(i int, p image.Point) float64 { return m[i]*float64(p.X) + m[i+1]*float64(p.Y) + m[i+2] }
		x, y := row(0, corners[i])/row(6, corners[i]), row(3, corners[i])/row(6, corners[i])
		if !convex || math.Hypot(x-float64(want.X), y-float64(want.Y)) > 1e-9 {
			t.Errorf("corner %d lands at (%v, %v), want %v", i, x, y, want)
		}
	}
	if _, convex := quadToRectangle([4]image.Point{{0, 0}, {9, 0}, {2, 2}, {0, 9}}, far); convex {
		t.Error("a dented quadrilateral passes for convex")
	}
}

// cropBoxes returns the size of a crop, the number of boxes that survive it, and the sum of their corners.
func cropBoxes(crop *iouCrop, corners []float32, seed int) [4]float64 {
	img, boxes := scene.Blank(image.Pt(200, 120)), new(Array)
	boxes.Reset(tensor.Float32, len(corners)/4, 4)
	copy(Elements[float32](boxes), corners)
	scene.Attach(img, tensor.BoxesKind, nil, boxes)
	stream := random.New(int64(seed), random.Augmenting)
	if err := crop.Describe(img, &stream); err != nil {
		panic(err)
	}
	boxes.KeepRows(scene.Survivors(nil, boxes))
	features := [4]float64{float64(img.Size().X), float64(img.Size().Y), float64(boxes.Shape[0])}
	for _, corner := range Elements[float32](boxes) {
		features[3] += float64(corner)
	}
	return features
}

func TestIoUCropMatchesTorchvision(t *testing.T) {
	// Two samples of 1000 from one distribution lie further apart than this once in ten thousand times.
	const samples, tolerance = 1000, 0.1
	corners := []float32{10, 10, 120, 100, 150, 20, 190, 60, 60, 70, 100, 115}
	encoded, _ := json.Marshal(corners)
	output, err := testenv.Python(t, filepath.Join("testdata", "iou_crop.py"), string(encoded)).Output()
	var theirs [][4]float64
	if err != nil || json.Unmarshal(output, &theirs) != nil || len(theirs) != samples {
		t.Fatalf("%v: %.200s", err, output)
	}
	var crop iouCrop
	params.SetDefaults(&crop)
	for feature := range 4 {
		var a, b []float64
		for seed := range samples {
			a, b = append(a, cropBoxes(&crop, corners, seed)[feature]), append(b, theirs[seed][feature])
		}
		slices.Sort(a)
		slices.Sort(b)
		for _, value := range slices.Concat(a, b) {
			belowA, _ := slices.BinarySearch(a, value)
			belowB, _ := slices.BinarySearch(b, value)
			if distance := math.Abs(float64(belowA-belowB)) / samples; distance > tolerance {
				t.Fatalf("feature %d: the distributions are %v apart at %v", feature, distance, value)
			}
		}
	}
}

func TestIoUCropGivesUpOnAnImpossibleOverlap(t *testing.T) {
	var crop iouCrop
	params.SetDefaults(&crop)
	crop.Overlaps = []float64{0.9}
	if got := cropBoxes(&crop, []float32{1, 1, 2, 2}, 0); got != [4]float64{200, 120, 1, 6} {
		t.Errorf("got %v, want the image whole", got)
	}
}
