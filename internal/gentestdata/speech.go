package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"path/filepath"

	flac "github.com/tphakala/go-flac/pcm"
	wav "github.com/tphakala/go-wav/pcm"
)

// The voices are made in integers, so that every CPU makes the same ones.
const fixedOne = 1 << 24

type voice struct {
	name  string
	pitch int // in Hz
}

type recording struct {
	suffix                       string
	rate, channels, milliseconds int
}

var (
	voices     = []voice{{"high", 210}, {"low", 110}}
	recordings = [][]recording{
		{{"flac", 16000, 1, 1200}, {"flac", 16000, 1, 2300}, {"wav", 16000, 1, 600}, {"flac", 16000, 1, 1650}, {"wav", 8000, 1, 900}, {"flac", 16000, 1, 750}},
		{{"flac", 16000, 1, 2900}, {"wav", 16000, 1, 1050}, {"flac", 44100, 2, 800}, {"flac", 16000, 1, 1400}, {"flac", 16000, 1, 500}, {"flac", 16000, 1, 1900}},
	}
	// vowels are the first three formants, in Hz.
	vowels = [][3]int{{730, 1090, 2440}, {270, 2290, 3010}, {300, 870, 2240}, {530, 1840, 2480}, {570, 840, 2410}}
)

func writeSpeech(root string) error {
	random := rand.New(rand.NewPCG(16000, 0))
	for i, speaker := range voices {
		for n, r := range recordings[i] {
			file, err := r.encode(speaker.say(random, r.rate, r.rate*r.milliseconds/1000))
			if err == nil {
				err = writeFile(filepath.Join(root, speaker.name, fmt.Sprintf("%02d.%s", n, r.suffix)), file)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// encode makes each channel quieter than the one before.
func (r recording) encode(samples []int64) ([]byte, error) {
	var data []byte
	for _, sample := range samples {
		for channel := range r.channels {
			data = binary.LittleEndian.AppendUint16(data, uint16(sample>>channel))
		}
	}
	var file bytes.Buffer
	var err error
	if r.suffix == "wav" {
		err = wav.EncodeInterleaved(&file, wav.Config{SampleRate: r.rate, BitDepth: 16, Channels: r.channels}, data)
	} else { // the lowest levels fit no predictor, and so use no floating point
		err = flac.EncodeInterleaved(&file, flac.Config{SampleRate: r.rate, BitDepth: 16, Channels: r.channels, CompressionLevel: 2}, data)
	}
	return file.Bytes(), err
}

// say makes syllables, each a hiss, a vowel and a pause, over faint noise.
func (v voice) say(random *rand.Rand, rate, length int) []int64 {
	var samples []int64
	span := func(low, high int) int { return rate * between(random, low, high) / 1000 }
	for len(samples) < length {
		samples = append(samples, hiss(random, span(20, 80))...)
		samples = append(samples, v.vowel(random, rate, span(140, 280))...)
		samples = append(samples, make([]int64, span(20, 120))...)
	}
	for i := range samples {
		samples[i] += int64(between(random, -3, 3))
	}
	return samples[:length]
}

func hiss(random *rand.Rand, length int) []int64 {
	samples, last := make([]int64, length), 0
	for i := range samples {
		next := between(random, -400, 400)
		samples[i], last = int64(next-last), next
	}
	return swell(samples, 600)
}

// vowel sends pulses of a gliding pitch through a resonator for each formant.
func (v voice) vowel(random *rand.Rand, rate, length int) []int64 {
	samples, glide := make([]int64, length), between(random, -v.pitch/4, v.pitch/4)
	for i, phase := 0, 0; i < length; i++ {
		if phase += v.pitch + glide*i/length; phase >= rate {
			samples[i], phase = 1<<16, phase-rate
		}
	}
	for _, formant := range vowels[random.IntN(len(vowels))] {
		radius := fixedOne - angle(50, rate)
		feedback, decay := 2*radius*cosine(angle(formant, rate))/fixedOne, radius*radius/fixedOne
		var last, before int64
		for i, sample := range samples {
			samples[i] = sample + (feedback*last-decay*before)/fixedOne
			last, before = samples[i], last
		}
	}
	return swell(samples, int64(between(random, 5000, 12000)))
}

// swell fades samples in and out, and keeps them within a peak.
func swell(samples []int64, peak int64) []int64 {
	largest, length := int64(1), int64(len(samples))
	for _, sample := range samples {
		largest = max(largest, sample, -sample)
	}
	for i := range length {
		samples[i] = samples[i] * peak / largest * 4 * i * (length - i) / (length * length)
	}
	return samples
}

// angle is the radians that a frequency turns through in one sample.
func angle(hertz, rate int) int64 { return 2 * 355 * fixedOne * int64(hertz) / int64(113*rate) }

func cosine(radians int64) int64 {
	sum, term := int64(0), int64(fixedOne)
	for n := int64(1); term != 0; n += 2 {
		sum, term = sum+term, -term*radians/fixedOne*radians/fixedOne/(n*(n+1))
	}
	return sum
}
