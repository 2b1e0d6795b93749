package spectral

import "github.com/stoker-ml/stoker/internal/random"

// Mel describes triangular filters, as torchaudio's melscale_fbanks does.
type Mel struct {
	Bands     int
	Low, High float64
	// Slaney chooses the scale that is linear below 1 kHz, instead of HTK's. EqualArea divides each filter by its width.
	Slaney, EqualArea bool
}

// Bank returns the filters for bins that run evenly from 0 to top hertz.
func (m Mel) Bank(bins int, top float64) *Matrix {
	low, high := m.toMels(m.Low), m.toMels(m.High)
	edge := func(i int) float64 { return m.toHertz(low + (high-low)*float64(i)/float64(m.Bands+1)) }
	bank := new(Matrix)
	for band := range m.Bands {
		left, peak, right, height := edge(band), edge(band+1), edge(band+2), 1.0
		if m.EqualArea {
			height = 2 / (right - left)
		}
		for bin := range bins {
			if hertz := top * float64(bin) / float64(bins-1); left < hertz && hertz < right {
				bank.add(bin, height*min((hertz-left)/(peak-left), (right-hertz)/(right-peak)))
			}
		}
		bank.endRow()
	}
	return bank
}

// Slaney's scale has 15 mels up to its knee, and 27 more for each factor of 6.4.
const (
	kneeHertz, kneeMels = 1000.0, 15.0
	slaneyStep          = 0.06875177742094912 // ln(6.4) / 27
	htkCorner           = 700.0
)

// toMels leaves out HTK's constant factor, which does not move a filter.
func (m Mel) toMels(hertz float64) float64 {
	switch {
	case !m.Slaney:
		return random.Log(1 + hertz/htkCorner)
	case hertz < kneeHertz:
		return hertz * kneeMels / kneeHertz
	}
	return kneeMels + random.Log(hertz/kneeHertz)/slaneyStep
}

func (m Mel) toHertz(mels float64) float64 {
	switch {
	case !m.Slaney:
		return float64(htkCorner * (random.Exp(mels) - 1))
	case mels < kneeMels:
		return mels * kneeHertz / kneeMels
	}
	return float64(kneeHertz * random.Exp(float64(slaneyStep*(mels-kneeMels))))
}
