package spectral

import (
	"math"
	"math/big"
	"sync"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/random"
)

// minStretch is the fewest samples that a column of a panel advances by, so that columns overlap little.
const minStretch = 96

// Resampler changes a sample rate with torchaudio's filter: a sinc under a Hann window.
type Resampler struct {
	// Each stretch of from samples gives to samples. The filter also reads margin samples on both sides of it.
	from, to, margin int
	filter           Matrix
}

// NewResampler makes a filter that has the given number of zero crossings on each side,
// and cuts off at rolloff times half of the lower rate.
func NewResampler(from, to, crossings int, rolloff float64) (*Resampler, error) {
	ratio := big.NewRat(int64(from), int64(to))
	r := &Resampler{from: int(ratio.Num().Int64()), to: int(ratio.Denom().Int64())}
	stretches := (minStretch-1)/max(r.from, r.to) + 1
	r.from, r.to = r.from*stretches, r.to*stretches
	cutoff := rolloff * float64(min(from, to)) / float64(from)
	if r.margin = int(math.Ceil(float64(crossings) / cutoff)); 2*r.margin*r.to > maxTerms {
		return nil, fault.OverLimit.Errorf("going from %d Hz to %d Hz needs a filter of more than %d weights", from, to, maxTerms)
	}
	for phase := range r.to {
		for tap := phase*r.from/r.to - r.margin; tap <= phase*r.from/r.to+r.margin; tap++ {
			distance := float64(tap*r.to-phase*r.from) / float64(r.to) * cutoff
			if math.Abs(distance) < float64(crossings) {
				r.filter.add(tap+r.margin, cutoff*windowedSinc(distance, crossings))
			}
		}
		r.filter.endRow()
	}
	return r, nil
}

func windowedSinc(x float64, crossings int) float64 {
	if x == 0 {
		return 1
	}
	sin, _ := random.SinCos(float64(180 * x))
	_, cos := random.SinCos(90 * x / float64(crossings))
	return sin / (math.Pi * x) * cos * cos
}

// Resampled is the length that a clip has at another rate.
func Resampled(samples, from, to int) int { return (samples*to + from - 1) / from }

var scratches = sync.Pool{New: func() any { return new(Scratch) }}

// Run fills dst, which has the Resampled length of clip.
func (r *Resampler) Run(dst, clip []float32) {
	s := scratches.Get().(*Scratch)
	defer scratches.Put(s)
	span, width := r.from+2*r.margin, roundUp(r.to)
	s.makePanels(max(span, r.to))
	for first := 0; len(dst) > 0; first += lanes * r.from {
		s.gather(clip, first-r.margin, span, r.from, false)
		s.multiply(&r.filter)
		transpose(s.spare, width, s.panel, lanes, width, lanes)
		for lane := range lanes {
			dst = dst[copy(dst, s.spare[lane*width:][:r.to]):]
		}
	}
}
