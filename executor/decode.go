package executor

import (
	"cmp"
	"fmt"
	"image"

	"github.com/stoker-ml/stoker/internal/codec"
	"github.com/stoker-ml/stoker/internal/jobs"
	"github.com/stoker-ml/stoker/internal/meter"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/seekindex"
	"github.com/stoker-ml/stoker/internal/tensor"
)

type canvasFunc func(own *pixel.Buffer, width, height, channels int) pixel.Image

// origin is where recipes get their pixels: an open file, or an image that is already in memory.
type origin struct {
	value   *plan.Value
	size    image.Point
	decoder codec.Decoder
	kept    bool
	// pixels is the part of the image inside window.
	window image.Rectangle
	pixels pixel.Image

	buffer pixel.Buffer
	index  []byte
	passes []primitive.Pass
}

func (c *cell) ownOrigin(value *plan.Value) *origin {
	if c.own == nil {
		c.own = &origin{value: value}
	}
	return c.own
}

// begin makes a value the start of a recipe. Kept is nil if its pixels are yet to be decoded.
func (w *workspace) begin(value *plan.Value, size image.Point, kept *pixel.Image) {
	c := &w.cells[value.ID]
	c.origin = c.ownOrigin(value)
	c.origin.size, c.origin.kept = size, kept != nil
	if kept != nil {
		c.origin.window, c.origin.pixels = image.Rectangle{Max: size}, *kept
	}
	c.recipe.Begin(size, value.Kind == tensor.MaskKind, w.Plan.Settings.Fuse)
}

// rebase returns a recipe's passes in the frame of the decoded window.
func (o *origin) rebase(recipe *primitive.Recipe) []primitive.Pass {
	o.passes = append(o.passes[:0], recipe.Passes...)
	o.passes[0].Resample.Rebase(o.window.Min)
	return o.passes
}

// decode decodes, from each file, the one window that covers what the wanted values reach.
func (w *workspace) decode(wanted []*plan.Value, canvas canvasFunc) error {
	for o := range w.openFiles {
		o.window = image.Rectangle{}
	}
	need := w.arrayBytes()
	for _, value := range wanted {
		if c := &w.cells[value.ID]; c.pending() {
			need += c.spectrum.Shape.Elements() * value.DType.Size()
		} else if value.Rendered() {
			if !c.origin.kept {
				c.origin.window = c.origin.window.Union(c.recipe.Passes[0].Resample.Reach())
			}
			need += c.recipe.WorkingSet() * c.origin.value.Planes()
		}
	}
	for o := range w.openFiles {
		need += pixel.Size(o.window.Dx(), o.window.Dy(), o.value.Planes())
		if !o.window.Empty() {
			need += o.decoder.WorkingSet(o.window)
		}
	}
	if w.held == 0 {
		var err error
		if w.held, err = w.memory.admit(w.ctx, int64(need)); err != nil {
			return err
		}
		if w.outgrown = w.held > 0; w.outgrown {
			w.clock.lap(meter.Memory)
		}
	}
	for o := range w.openFiles {
		if !o.window.Empty() {
			o.pixels = canvas(&o.buffer, o.window.Dx(), o.window.Dy(), o.value.Planes())
			err := w.decodeWindow(o)
			if w.lap(o.value); err != nil {
				return w.blame(o.value.Step.Spec.Name, err)
			}
		}
	}
	return nil
}

// openFiles yields the origins of this sample that are files.
func (w *workspace) openFiles(yield func(*origin) bool) {
	for i := range w.cells {
		if c := &w.cells[i]; c.described && c.own != nil && c.origin == c.own && !c.own.kept && !yield(c.own) {
			return
		}
	}
}

func (w *workspace) decodeWindow(o *origin) error {
	var options codec.Options
	if w.pool.Idle() > 0 {
		options.Spread, w.spreading = w.spread, o.value
	}
	table := w.seeks[o.value.Input.ID]
	if table == nil || !o.decoder.Seekable() {
		return o.decoder.Decode(o.pixels, o.window, options)
	}
	file := seekindex.Hash(w.cells[o.value.Input.ID].array.Data)
	options.Index = table.Find(w.sample.index, file, &o.index)
	w.clock.countLookup(indexHits, options.Index != nil)
	if err := o.decoder.Decode(o.pixels, o.window, options); err != nil {
		return err
	}
	if index := o.decoder.Index(); index != nil {
		table.Learn(w.sample.index, file, index)
	}
	return nil
}

// spreadOverPool shares the parts of one large image with idle workers.
func (w *workspace) spreadOverPool(parts int, run func(int, *codec.Decoder)) {
	job := w.worker.NewJob()
	var err error
	for part := range parts {
		err = cmp.Or(err, job.Add(0, func(worker *jobs.Worker[workspace]) error {
			other := &worker.Scratch
			if other != w { // w's own clock is running already
				other.clock.begin()
				defer other.clock.end()
				defer other.lap(w.spreading)
			}
			run(part, &other.helper)
			return nil
		}))
	}
	if err = cmp.Or(err, job.Start(), job.Wait()); err != nil {
		panic(err) // only a panic in a part gets here, and the pool reports it with its stack
	}
}

func dimensions(size image.Point) string { return fmt.Sprintf("%dx%d", size.Y, size.X) }
