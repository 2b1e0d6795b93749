package primitive

import (
	"image"
	"math"
	"slices"
	"testing"
)

var (
	testSize = image.Pt(40, 30)
	shear    = [9]float64{1, 0.3, 0, 0, 1, 0, 0, 0, 1}
)

func TestRecipesTakeFewPasses(t *testing.T) {
	box := image.Rect(5, 6, 20, 21)
	for name, c := range map[string]struct {
		steps        func(*Recipe)
		fused, plain []Kind // after the first
	}{
		"steps that do nothing": {steps: func(r *Recipe) {
			r.Flip(false, false)
			r.Resize(testSize, Bicubic)
			r.Warp([9]float64{1, 0, 0, 0, 1, 0, 0, 0, 1}, testSize, Bicubic, nil)
			r.Brightness(1)
			r.Sharpness(1)
			r.Blur(image.Pt(23, 23), 0.1, 0.1)
			r.Noise(0, 0, 1)
			r.Erase(box.Add(testSize), nil, 1)
		}},
		"lookups": {
			func(r *Recipe) { r.Brightness(2); r.Brightness(0.3) },
			[]Kind{KindLookup}, []Kind{KindLookup, KindLookup},
		},
		"a crop after colours": {
			func(r *Recipe) { r.Grayscale(); r.Hue(0.1); r.Crop(box) },
			[]Kind{KindSaturation, KindHue}, []Kind{KindSaturation, KindHue, KindResample},
		},
		"a flip and a crop after a histogram": {
			func(r *Recipe) { r.Equalize(); r.Flip(true, false); r.Crop(box) },
			[]Kind{KindEqualize, KindResample}, []Kind{KindEqualize, KindResample, KindResample},
		},
	} {
		for fuse, want := range map[bool][]Kind{true: c.fused, false: c.plain} {
			var r Recipe
			r.Begin(testSize, false, fuse)
			c.steps(&r)
			var got []Kind
			for i := range r.Passes[1:] {
				got = append(got, r.Passes[1+i].Kind)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s, fuse %t: got kinds %v, want %v", name, fuse, got, want)
			}
		}
	}
}

func TestMasksKeepTheirLabels(t *testing.T) {
	var r Recipe
	r.Begin(testSize, true, false)
	r.Pad(1, 1, 1, 1, Constant, []int{3})
	r.SetMaskFill(9)
	r.Warp(shear, testSize, Bicubic, []int{3})
	r.Brightness(2)
	r.Blur(image.Pt(3, 3), 1, 1)
	if len(r.Passes) != 3 {
		t.Fatalf("got %d passes, want 3", len(r.Passes))
	}
	if pad, warp := r.Passes[1].Resample, r.Passes[2].Warp; pad.Fill[0] != 255 || warp.Fill[0] != 9 || warp.Taps != 1 {
		t.Errorf("got %+v and %+v", pad, warp)
	}
}

func TestGaussianWeightsFollowTheCurve(t *testing.T) {
	for sigma := 0.05; sigma < 100; sigma *= 1.1 {
		g := Gaussian{Radius: 50, Sigma: sigma}
		height := func(distance int) float64 { return math.Exp(-float64(distance*distance) / (2 * sigma * sigma)) }
		total := 0.0
		for distance := -g.Radius; distance <= g.Radius; distance++ {
			total += height(distance)
		}
		weights := g.Weights(nil)
		if len(weights) > 0 && !g.spreads() {
			t.Errorf("sigma %g has weights, and would be skipped", sigma)
		}
		for i, weight := range append(weights, make([]int16, g.Radius-len(weights))...) {
			if want := height(i+1) / total * (1 << BlurWeightBits); math.Abs(float64(weight)-want) > 0.501 {
				t.Fatalf("sigma %g: weight %d is %d, want %g", sigma, i+1, weight, want)
			}
		}
	}
}

func TestNormalIsStandard(t *testing.T) {
	const n = 1 << 20
	var sum, squares, neighbours float64
	for i := range n {
		z := float64(Normal(7, i))
		sum, squares, neighbours = sum+z, squares+z*z, neighbours+z*float64(Normal(7, i+1)+Normal(8, i))
	}
	if math.Abs(sum/n) > 0.004 || math.Abs(squares/n-1) > 0.005 || math.Abs(neighbours/n) > 0.005 {
		t.Errorf("mean %g, variance %g, covariance %g", sum/n, squares/n, neighbours/n)
	}
}
