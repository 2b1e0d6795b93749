package kernel

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
	"github.com/stoker-ml/stoker/internal/testenv"
)

// usualTrials are the chains that pipelines are made of.
func usualTrials() (trials []*trial) {
	r := seeded(1)
	photo, icon := r.image(500, 375, 3), r.image(32, 32, 3)
	store := newStore(tensor.Float32, primitive.CHW, imagenetMean, imagenetStd)
	for i := range filters {
		trials = append(trials,
			newTrial(photo, store).crop(31, 17, 290, 301).resize(224, 224, filters[i]).add(call{Op: "hflip"}),
			newTrial(photo, store).resize(341, 256, filters[i]).crop(58, 16, 224, 224).add(call{Op: "hflip"}),
			newTrial(icon, store).add(call{Op: "pad", Mode: string(borders[i]), Sizes: []int{4, 4, 4, 4}}).crop(1, 7, 32, 32).add(call{Op: "hflip"}))
	}
	return trials
}

// everyLevelTrials store each of the 256 levels in each channel.
func everyLevelTrials() (trials []*trial) {
	ramp := new(pixel.Buffer).Image(256, 1, 3)
	for i := range ramp.Pix {
		ramp.Pix[i] = byte(i)
	}
	for _, dtype := range dtypes {
		for _, layout := range layouts {
			trials = append(trials,
				newTrial(ramp, newStore(dtype, layout, imagenetMean, imagenetStd)),
				newTrial(ramp, newStore(dtype, layout, []float32{0, 0, 0}, []float32{1, 1, 1})))
		}
	}
	return trials
}

// references runs trials through Pillow and torchvision.
func references(t *testing.T, trials []*trial) (results [][]byte) {
	python := testenv.Python(t, "testdata/reference.py")
	for _, c := range trials {
		c.Pixels = encode(c.source, newStore(tensor.Uint8, primitive.HWC, nil, nil))
	}
	request, err := json.Marshal(trials)
	if err != nil {
		t.Fatal(err)
	}
	python.Stdin = bytes.NewReader(request)
	reply, err := python.Output()
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(reply, &results); err != nil {
		t.Fatal(err)
	}
	return results
}

func TestEqualsPillowAndTorchvision(t *testing.T) {
	trials := slices.Concat(usualTrials(), everyLevelTrials())
	for seed := range 350 {
		trials = append(trials, seeded(seed).trial(resampleOps), seeded(seed).trial(exactOps))
	}
	var s Scratch
	for i, want := range references(t, trials) {
		c := trials[i]
		requireSame(t, render(&s, c.source, c.passes(true), c.store), want, "%v", c)
	}
}

// The images are noise, on which any error in a weight or a position shows the most.
func TestIsCloseToPillowAndTorchvision(t *testing.T) {
	const each = 30
	// Limits are the shares of levels that may differ at all, and by more than 1. The latter are
	// where a point lies so near the edge of a pixel, or of the image, that it falls on the other side.
	cases := []struct {
		op, mode   string
		near, wide float64
	}{
		{"blur", "", 0.02, 0},
		{"affine", "bilinear", 0.01, 1e-4},
		{"affine", "bicubic", 0.01, 1e-4},
		{"perspective", "nearest", 1e-4, 1e-4},
		{"perspective", "bilinear", 0.01, 1e-4},
		{"perspective", "bicubic", 0.01, 1e-4},
	}
	var trials []*trial
	for seed := range each * len(cases) {
		r := seeded(seed)
		c := newTrial(r.image(16+r.IntN(100), 16+r.IntN(100), oneOf(r, 1, 3, 3)), levels)
		step := r.call(cases[seed/each].op, c.size())
		step.Mode = cases[seed/each].mode
		trials = append(trials, c.add(step))
	}
	var s Scratch
	results := references(t, trials)
	for i, limits := range cases {
		var all, near, wide float64
		for k, c := range trials[i*each:][:each] {
			got := render(&s, c.source, c.passes(true), levels)
			for at, want := range results[i*each+k] {
				all++
				if got[at] != want {
					near++
				}
				if max(got[at], want)-min(got[at], want) > 1 {
					wide++
				}
			}
		}
		t.Logf("%s %s: %.2g of the levels differ, and %.2g by more than 1", limits.op, limits.mode, near/all, wide/all)
		if near > limits.near*all || wide > limits.wide*all {
			t.Errorf("%s %s: the limits are %g and %g", limits.op, limits.mode, limits.near, limits.wide)
		}
	}
}
