package primitive

import "image"

// The steps in this file keep an image's size, and leave a mask as it is. The image has one plane or three.
// Those with torchvision's names do what it does to a Pillow image.

// Lookup replaces each level by its entry in its plane's table.
func (r *Recipe) Lookup(table *[3][256]uint8) {
	last := r.last()
	if !r.fuse || last.Kind != KindLookup {
		if *table != [3][256]uint8{unchanged, unchanged, unchanged} {
			r.add(&Pass{Kind: KindLookup, Table: *table})
		}
		return
	}
	for plane := range table {
		for i, level := range &last.Table[plane] {
			last.Table[plane][i] = table[plane][level]
		}
	}
}

// Brightness blends from black. Like the other factors, 1 changes nothing.
func (r *Recipe) Brightness(factor float64) {
	var table [3][256]uint8
	blendTable(&table[0], 0, float32(bounded(factor)))
	table[1], table[2] = table[0], table[0]
	r.Lookup(&table)
}

// Contrast blends from the image's mean grey.
func (r *Recipe) Contrast(factor float64) { r.enhance(KindContrast, factor) }

// Saturation blends from each pixel's grey.
func (r *Recipe) Saturation(factor float64) { r.enhance(KindSaturation, factor) }

// Sharpness blends from a smoothed image.
func (r *Recipe) Sharpness(factor float64) { r.enhance(KindSharpness, factor) }

// Grayscale removes colour, and keeps the number of planes.
func (r *Recipe) Grayscale() { r.Saturation(0) }

func (r *Recipe) enhance(kind Kind, factor float64) {
	if float32(factor) != 1 {
		r.add(&Pass{Kind: kind, Factor: float32(bounded(factor))})
	}
}

// bounded limits an argument far beyond where levels saturate, since CPUs differ on floats that overflow an integer.
func bounded(x float64) float64 { return min(max(x, -1<<16), 1<<16) }

// Hue turns colours by a part of the circle, from -0.5 to 0.5. Even 0 rounds them to 8-bit HSV.
func (r *Recipe) Hue(shift float64) { r.add(&Pass{Kind: KindHue, Turn: uint8(int(shift * 255))}) }

// Equalize flattens each plane's histogram.
func (r *Recipe) Equalize() { r.add(&Pass{Kind: KindEqualize}) }

// Autocontrast stretches each plane's range over all levels.
func (r *Recipe) Autocontrast() { r.add(&Pass{Kind: KindAutocontrast}) }

// Blur convolves with a Gaussian kernel, whose sides are odd.
func (r *Recipe) Blur(kernel image.Point, sigmaX, sigmaY float64) {
	blur := Blur{X: Gaussian{kernel.X / 2, sigmaX}, Y: Gaussian{kernel.Y / 2, sigmaY}}
	if blur.X.spreads() || blur.Y.spreads() {
		r.add(&Pass{Kind: KindBlur, Blur: blur})
	}
}

// Noise adds Gaussian noise on a scale where white is 1, rounds to the nearest level, and clips.
func (r *Recipe) Noise(mean, sigma float64, key uint64) {
	if mean != 0 || sigma != 0 {
		mean, sigma = bounded(mean), bounded(sigma)
		r.add(&Pass{Kind: KindNoise, Noise: Noise{Offset: float32(float64(mean*255) + 0.5), Scale: float32(sigma * 255), Key: key}})
	}
}

// Converted notes that the image has been normalized. Only Erase may follow.
func (r *Recipe) Converted() { r.converted = true }

// Erase fills a box with one value, or one for each channel: levels before Converted, and tensor values after it.
// With no value it draws each element: a uniform level before Converted, and a standard normal value after it.
func (r *Recipe) Erase(box image.Rectangle, value []float64, noiseKey uint64) {
	pass := Pass{Kind: KindErase, Erase: Erase{Box: box.Intersect(image.Rectangle{Max: r.Size()}), Random: len(value) == 0, Key: noiseKey}}
	if r.converted {
		pass.Kind = KindEraseStored
	}
	for plane := 0; plane < len(pass.Erase.Value) && len(value) > 0; plane++ {
		pass.Erase.Value[plane] = float32(value[plane%len(value)])
		if !r.converted {
			pass.Erase.Value[plane] = float32(Truncate(float32(bounded(value[plane%len(value)]))))
		}
	}
	if !pass.Erase.Box.Empty() {
		r.add(&pass)
	}
}

func (r *Recipe) add(pass *Pass) {
	if !r.mask {
		pass.Extent = r.Size()
		r.Passes = append(r.Passes, *pass)
	}
}
