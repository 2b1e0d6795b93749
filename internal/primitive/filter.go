package primitive

import "math"

// Every product in this file is converted explicitly: that rounds it, and so forbids the compiler
// the fused multiply-add that would make weights differ between CPUs.

// filterKernel is a filter stretched over the source pixels of one axis, which antialiases when it shrinks.
type filterKernel struct {
	filter                 Filter
	span                   int
	scale, radius, squeeze float64
}

func (a Axis) kernel(filter Filter) filterKernel {
	radius := 1.0
	switch filter {
	case Bicubic:
		radius = 2
	case Lanczos:
		radius = 3
	}
	scale := float64(a.Span) / float64(a.Scaled)
	stretch := max(scale, 1)
	return filterKernel{filter: filter, span: a.Span, scale: scale, radius: float64(radius * stretch), squeeze: 1 / stretch}
}

func (k *filterKernel) centre(position int) float64 {
	return float64((float64(position) + 0.5) * k.scale)
}

// run is the range of pixels of the span that one scaled position mixes.
func (k *filterKernel) run(position int) (from, to int) {
	centre := k.centre(position)
	return max(int(centre-k.radius+0.5), 0), min(int(centre+k.radius+0.5), k.span)
}

// weigh fills in the weights of a run of pixels from from on, of which only the first n count.
// Taking the same number each time keeps the loops predictable, and this is on every sample's path.
func (k *filterKernel) weigh(weights []int32, exact []float64, position, from, n int) {
	centre, squeeze, sum := k.centre(position), k.squeeze, 0.0
	exact = exact[:len(weights)]
	switch pixel := float64(from); k.filter {
	case Bicubic, Lanczos:
		curve := cubic
		if k.filter == Lanczos {
			curve = lanczos
		}
		clear(exact)
		for i := range n {
			exact[i] = curve(math.Abs(float64((pixel + float64(i) - centre + 0.5) * squeeze)))
			sum += exact[i]
		}
	default:
		for i := range exact {
			bits := math.Float64bits(1 - math.Abs(float64((pixel-centre+0.5)*squeeze)))
			keep := int64(i-n) &^ int64(bits) >> 63 // in the run, and not negative
			exact[i] = math.Float64frombits(bits & uint64(keep))
			sum += exact[i]
			pixel++
		}
	}
	for i, weight := range exact {
		halves := int32(weight / sum * (2 << WeightBits))
		weights[i] = (halves + 1 + halves>>31) >> 1 // to the nearest, away from zero
	}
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
