//go:build linux && !nogpu

package gpu

import (
	"image"

	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/sizing"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// tablesSize is the size of a lookup table for three planes.
const tablesSize = 3 * 256

// extent is the size of a rendered image.
type extent struct{ width, height, planes int }

// program is how the device makes one image.
type program struct {
	size    extent
	steps   []step
	scratch int // bytes
}

// compiler turns passes into steps. It keeps its memory from one image to the next.
type compiler struct {
	taps    primitive.Taps
	weights []int16
	touches []touch // of the open sweep

	staging *staging
	program *program
	// current is the latest image in memory. If open, the last step is a sweep over it that has no target yet.
	current region
	open    bool
}

// compile fills p, whose size is set, with the steps that take a staged image through passes and into the tensor.
func (c *compiler) compile(p *program, s *staging, source region, passes []primitive.Pass, dtype tensor.DType) {
	c.staging, c.program, c.current = s, p, source
	levels, stored := primitive.SplitStored(passes)
	for i := range levels {
		c.add(&levels[i])
	}
	for i := range stored {
		c.erase(&stored[i].Erase, func(value float32) uint32 { return primitive.FloatBits(value, dtype) })
	}
	last := c.openSweep()
	last.target.place, last.storedTouches = inTensor, uint32(len(stored))
	c.closeSweep()
}

func (c *compiler) add(pass *primitive.Pass) {
	coloured := c.program.size.planes > 1
	switch pass.Kind {
	case primitive.KindResample:
		c.resample(pass.Resample)
	case primitive.KindWarp:
		c.warp(&pass.Warp, pass.Extent)
	case primitive.KindLookup:
		c.touch(touch{effect: lookUp, table: add(c.staging, pass.Table[:])})
	case primitive.KindSaturation:
		if coloured {
			c.touch(touch{effect: saturate, factor: pass.Factor})
		}
	case primitive.KindHue:
		if coloured {
			c.touch(touch{effect: turnHue, values: [3]uint32{uint32(pass.Turn)}})
		}
	case primitive.KindContrast:
		c.tabulate(step{work: contrast, factor: pass.Factor})
	case primitive.KindEqualize:
		c.tabulate(step{work: equalize})
	case primitive.KindAutocontrast:
		c.tabulate(step{work: autocontrast})
	case primitive.KindSharpness:
		c.sweep(step{work: sharpen, factor: pass.Factor}, pass.Extent)
	case primitive.KindBlur:
		c.blur(&pass.Blur, pass.Extent)
	case primitive.KindNoise:
		noise := &pass.Noise
		c.touch(touch{effect: addNoise, box: boxOf(image.Rectangle{Max: pass.Extent}), key: noise.Key, factor: noise.Scale, offset: noise.Offset})
	case primitive.KindErase:
		c.erase(&pass.Erase, func(level float32) uint32 { return uint32(uint8(level)) })
	}
}

func (c *compiler) resample(r primitive.Resample) {
	c.flush()
	reach := r.Reach()
	r.Rebase(reach.Min)
	c.current.offset += c.current.distanceTo(reach.Min)
	c.current.width, c.current.height = int32(reach.Dx()), int32(reach.Dy())
	x, y := c.stageTaps(&r)
	c.current = c.emit(step{work: resampleRows, x: x, target: c.allocate(image.Pt(r.X.Length, reach.Dy()), 1)})
	c.sweep(step{work: resampleColumns, x: x, y: y, fill: r.Fill, pads: r.X.Pads() || r.Y.Pads()}, image.Pt(r.X.Length, r.Y.Length))
}

func (c *compiler) stageTaps(r *primitive.Resample) (x, y stagedTaps) {
	stage := func(axis primitive.Axis) stagedTaps {
		c.taps.Build(axis, r.Filter, r.Border)
		return stagedTaps{first: add(c.staging, c.taps.First), weights: add(c.staging, c.taps.Weights), count: int32(c.taps.Count)}
	}
	return stage(r.X), stage(r.Y)
}

func (c *compiler) warp(w *primitive.Warp, size image.Point) {
	staged := []stagedWarp{{taps: uint32(w.Taps), stepped: flag(w.Stepped), steps: w.Steps, matrix: w.Matrix}}
	s := step{work: warp, warp: add(c.staging, staged)}
	copy(s.fill[:], w.Fill[:])
	c.sweep(s, size)
}

func (c *compiler) blur(b *primitive.Blur, size image.Point) {
	stage := func(g primitive.Gaussian) stagedTaps {
		c.weights = g.Weights(c.weights)
		return stagedTaps{weights: add(c.staging, c.weights), count: int32(len(c.weights))}
	}
	c.flush()
	c.current = c.emit(step{work: blurRows, x: stage(b.X), target: c.allocate(size, 2)})
	c.sweep(step{work: blurColumns, y: stage(b.Y)}, size)
}

func (c *compiler) tabulate(s step) {
	c.flush()
	s.target = region{place: inScratch, offset: c.reserve(tablesSize)}
	c.touch(touch{effect: lookUpScratch, table: c.emit(s).offset})
}

func (c *compiler) erase(e *primitive.Erase, encode func(float32) uint32) {
	t := touch{effect: fillBox, box: boxOf(e.Box), key: e.Key}
	if e.Random {
		t.effect = randomize
	}
	for plane, value := range e.Value {
		t.values[plane] = encode(value)
	}
	c.touch(t)
}

func (c *compiler) touch(t touch) {
	c.openSweep()
	c.touches = append(c.touches, t)
}

// emit adds a step that reads the current image, and returns its target.
func (c *compiler) emit(s step) region {
	s.source = c.current
	c.program.steps = append(c.program.steps, s)
	return s.target
}

// sweep opens a sweep whose result has the given size.
func (c *compiler) sweep(s step, size image.Point) {
	c.flush()
	s.target = region{width: int32(size.X), height: int32(size.Y)}
	c.emit(s)
	c.open = true
}

// openSweep returns the open sweep, which only reads if there was none.
func (c *compiler) openSweep() *step {
	if !c.open {
		c.sweep(step{work: read}, c.current.size())
	}
	return &c.program.steps[len(c.program.steps)-1]
}

func (c *compiler) closeSweep() {
	s := c.openSweep()
	s.touches, s.levelTouches = add(c.staging, c.touches), uint32(len(c.touches))-s.storedTouches
	c.touches, c.open = c.touches[:0], false
}

// flush has the open sweep write its result, for a step that needs more than one pixel of it at a time.
func (c *compiler) flush() {
	if c.open {
		s := c.openSweep()
		s.target = c.allocate(s.target.size(), 1)
		c.current = s.target
		c.closeSweep()
	}
}

func (c *compiler) allocate(size image.Point, valueSize int) region {
	stride := scratchStride(size.X) * valueSize
	return region{
		place: inScratch, offset: c.reserve(stride * size.Y * c.program.size.planes),
		stride: uint32(stride), planeStride: uint64(stride * size.Y), width: int32(size.X), height: int32(size.Y),
	}
}

func (c *compiler) reserve(size int) (offset uint64) {
	offset = uint64(c.program.scratch)
	c.program.scratch += sizing.RoundUp(size, cacheLine)
	return offset
}

// scratchStride leaves room for the last quad of a row.
func scratchStride(width int) int { return sizing.RoundUp(width, quadWidth) }

// scratchBound is the most scratch memory that a pass adds to a program, given the size of what it reads.
func scratchBound(pass *primitive.Pass, input image.Point, planes int) int {
	between := 0
	switch pass.Kind {
	case primitive.KindResample:
		between = pixel.Size(pass.Size().X, input.Y, planes)
	case primitive.KindBlur:
		between = 2 * pixel.Size(input.X, input.Y, planes)
	}
	return pixel.Size(input.X, input.Y, planes) + between + tablesSize
}
