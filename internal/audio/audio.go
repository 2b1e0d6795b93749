// Package audio decodes WAV and FLAC files to float32 samples, scaled as libsndfile scales them.
package audio

import (
	"errors"
	"sync"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// The limits on a clip.
const (
	MaxSamples  = 1 << 28 // over all channels
	MaxChannels = 256
	MaxRate     = 768_000
)

// HeadSize is how much of a file Duration needs, unless large tags come before the audio's header.
const HeadSize = 8192

// header is what a file says of its audio.
type header struct {
	rate, channels int
	length         int64 // in samples of each channel, or unknownLength
}

const unknownLength = -1

func (h header) check() error {
	switch {
	case h.rate == 0:
		return fault.Corrupt.Errorf("the header gives a sample rate of 0")
	case h.rate > MaxRate:
		return fault.OverLimit.Errorf("the sample rate is %d Hz, and the limit is %d", h.rate, MaxRate)
	case h.channels > MaxChannels:
		return fault.OverLimit.Errorf("the clip has %d channels, and the limit is %d", h.channels, MaxChannels)
	case h.length > int64(MaxSamples/h.channels):
		return fault.OverLimit.Errorf("the clip has more than the limit of %d samples, over all its channels", MaxSamples)
	}
	return nil
}

var clips = sync.Pool{New: func() any { return new(clip) }}

// Decode fills out with a file's samples and its rate. They are float32 [time], the mean of the channels,
// or else [channels, time]. The leading bytes choose the format. Every error is a bad sample.
func Decode(data []byte, mono bool, out *tensor.Array) (err error) {
	kind, data := sniff(data)
	if kind == nil {
		return explain(data)
	}
	defer kind.classify(&err)
	c := clips.Get().(*clip)
	c.out, c.mono, c.stored = out, mono, len(data)
	if err = kind.decode(data, c); err == nil {
		err = c.finish()
	}
	c.out = nil
	clips.Put(c)
	return err
}

// Duration gives a clip's length in seconds from the first bytes of its file, if they tell it.
func Duration(head []byte, fileSize int64) (seconds float64, ok bool) {
	kind, data := sniff(head)
	if kind == nil {
		return 0, false
	}
	h, err := kind.measureSafely(data, fileSize-int64(len(head)-len(data)))
	if err != nil || h.check() != nil || h.length == unknownLength {
		return 0, false
	}
	return float64(h.length) / float64(h.rate), true
}

// HasLibFLAC reports whether FLAC is decoded by the system's library.
func HasLibFLAC() bool { return nativeFLAC() != nil }

type format struct {
	name    string
	measure func(head []byte, fileSize int64) (header, error)
	decode  func(data []byte, c *clip) error
}

func (f *format) measureSafely(head []byte, fileSize int64) (_ header, err error) {
	defer f.classify(&err)
	return f.measure(head, fileSize)
}

// classify, when deferred, turns a library's error or panic into a bad sample.
func (f *format) classify(result *error) {
	if cause := recover(); cause != nil {
		*result = fault.Corrupt.Errorf("the %s file is damaged: %v", f.name, cause)
	} else if _, classified := errors.AsType[*fault.SampleError](*result); *result != nil && !classified {
		*result = fault.Corrupt.Errorf("the %s file is damaged: %v", f.name, *result)
	}
}
