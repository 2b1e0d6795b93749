package audio

import (
	"slices"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/sizing"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// clip gathers a file's samples, a block at a time. It grows as they come, and a header's claim sizes it only as far as the file's size bears out.
type clip struct {
	header
	out     *tensor.Array // holds the first channel, or the mean
	mono    bool
	stored  int         // the file's size
	decoded int         // samples of each channel
	others  [][]float32 // the other channels; for mono, only their last block
}

// samplesPerByte is more than FLAC packs of any sound but near silence.
const samplesPerByte = 4

func (c *clip) start(h header) error {
	if err := h.check(); err != nil {
		return err
	}
	c.header, c.decoded = h, 0
	c.others = sizing.Resize(c.others, h.channels-1)
	likely := int(min(max(h.length, 0), int64(c.stored/h.channels)*samplesPerByte))
	if !c.mono {
		likely *= h.channels
	}
	c.out.Reset(tensor.Float32, likely) // growing by steps would leave several times a long clip as garbage
	c.out.Data = c.out.Data[:0]
	return nil
}

func (c *clip) complete() bool { return int64(c.decoded) == c.length }

// add makes room for n more samples of each channel, and has fill write them.
func (c *clip) add(n int, fill func(channel int, samples []float32)) error {
	if c.length != unknownLength && int64(c.decoded+n) > c.length {
		return fault.Corrupt.Errorf("the file has more than the %d samples that its header claims", c.length)
	}
	if err := (header{c.rate, c.channels, int64(c.decoded + n)}).check(); err != nil {
		return err
	}
	first := c.extend(n)
	fill(0, first)
	kept := c.decoded
	if c.mono {
		kept = 0
	}
	for i, other := range c.others {
		c.others[i] = slices.Grow(other[:kept], n)[:kept+n]
		fill(i+1, c.others[i][kept:])
	}
	if c.mono && len(c.others) > 0 {
		average(first, c.others)
	}
	c.decoded += n
	return nil
}

// extend adds n undefined samples to out, and returns them.
func (c *clip) extend(n int) []float32 {
	size, more := len(c.out.Data), n*tensor.Float32.Size()
	c.out.Data = slices.Grow(c.out.Data, more+pixel.Slack)[:size+more]
	return tensor.View[float32](c.out.Data[size:])
}

// average makes first the mean of itself and the others.
func average(first []float32, others [][]float32) {
	for _, other := range others[:len(others)-1] {
		kernels.mix(first, other, 1)
	}
	kernels.mix(first, others[len(others)-1], float32(len(others)+1))
}

func (c *clip) finish() error {
	if c.decoded == 0 {
		return fault.Corrupt.Errorf("the clip has no samples")
	}
	c.out.Rate, c.out.Shape = c.rate, c.out.Shape[:0]
	if !c.mono {
		for _, other := range c.others {
			copy(c.extend(c.decoded), other)
		}
		c.out.Shape = append(c.out.Shape, c.channels)
	}
	c.out.Shape = append(c.out.Shape, c.decoded)
	return nil
}
