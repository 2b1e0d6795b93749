package primitive

import "math"

// Every product in this file is converted explicitly: that rounds it, and so forbids the compiler
// the fused multiply-add that would make weights differ between CPUs.

// filterKernel is a filter stretched over the source pixels of one axis, which antialiases when it shrinks.
type filterKernel struct {
	curve                  func(distance float64) float64
	span                   int
	scale, radius, squeeze float64
}

func (a Axis) kernel(filter Filter) filterKernel {
	curve, radius := triangle, 1.0
	switch filter {
	case Bicubic:
		curve, radius = cubic, 2
	case Lanczos:
		curve, radius = lanczos, 3
	}
	scale := float64(a.Span) / float64(a.Scaled)
	stretch := max(scale, 1)
	return filterKernel{curve: curve, span: a.Span, scale: scale, radius: float64(radius * stretch), squeeze: 1 / stretch}
}

func (k *filterKernel) centre(position int) float64 {
	return float64((float64(position) + 0.5) * k.scale)
}

// run is the range of pixels of the span that one scaled position mixes.
func (k *filterKernel) run(position int) (from, to int) {
	centre := k.centre(position)
	return max(int(centre-k.radius+0.5), 0), min(int(centre+k.radius+0.5), k.span)
}

// weights fills in the weights of a run that starts at from, and returns their sum.
func (k *filterKernel) weights(run []float64, position, from int) (sum float64) {
	centre := k.centre(position)
	for i := range run {
		run[i] = k.curve(math.Abs(float64((float64(from+i) - centre + 0.5) * k.squeeze)))
		sum += run[i]
	}
	return sum
}

func triangle(x float64) float64 {
	if x >= 1 {
		return 0
	}
	return 1 - x
}

// cubic is Keys' convolution kernel with a = -0.5.
func cubic(x float64) float64 {
	switch {
	case x < 1:
		return float64(float64((float64(1.5*x)-2.5)*x)*x) + 1
	case x < 2:
		return float64((float64((float64((x-5)*x)+8)*x) - 4) * -0.5)
	}
	return 0
}

func lanczos(x float64) float64 {
	if x >= 3 {
		return 0
	}
	return float64(sinc(x) * sinc(x/3))
}

// sinc is sin(pi x) / (pi x) for x >= 0, by a Taylor series because math.Sin's last bit varies by CPU.
func sinc(x float64) float64 {
	if x == 0 {
		return 1
	}
	turns := math.Round(x)
	angle := float64((x - turns) * math.Pi)
	square, series := float64(angle*angle), 1.0
	for n := 22.0; n > 0; n -= 2 {
		series = 1 - float64(series*square)/(n*(n+1))
	}
	if int(turns)%2 == 1 {
		series = -series
	}
	return float64(series*angle) / float64(x*math.Pi)
}
