package executor

import (
	"context"
	"errors"
	"image"
	"runtime"

	"github.com/stoker-ml/stoker/internal/codec"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/jobs"
	"github.com/stoker-ml/stoker/internal/kernel"
	"github.com/stoker-ml/stoker/internal/order"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/random"
	"github.com/stoker-ml/stoker/ops"
)

// workspace is one worker's memory, and the sample that it is carrying through the CPU stage.
// A sample is first described, which settles every size and draw. Then only the windows that
// the descriptions reach are decoded, and the back end renders the outputs from them.
type workspace struct {
	*Executor
	worker  *jobs.Worker[workspace]
	cells   []cell
	scratch kernel.Scratch
	// helper decodes parts of another worker's image.
	helper codec.Decoder
	spread func(parts int, run func(int, *codec.Decoder))

	ctx    context.Context
	epoch  int
	draw   order.Draw
	random random.Stream
	// held is this sample's claim on the memory for large samples.
	held     int64
	outgrown bool
}

// cell is the current sample's version of one value of the plan.
type cell struct {
	described bool
	data      []byte
	// An image is recipe applied to origin.
	recipe primitive.Recipe
	origin *origin
	// own is the origin that this cell starts, if it is a decoder's or a cache's.
	own *origin
}

func (w *workspace) attach(e *Executor, worker *jobs.Worker[workspace]) {
	*w = workspace{Executor: e, worker: worker, cells: make([]cell, len(e.Plan.Values))}
	w.spread = w.spreadOverPool
}

// prepare describes and decodes a sample, into memory that canvas provides. The caller must then call finish.
func (w *workspace) prepare(ctx context.Context, epoch int, draw order.Draw, canvas canvasFunc) error {
	w.ctx, w.epoch, w.draw = ctx, epoch, draw
	for i := range w.cells {
		w.cells[i].described = false
	}
	for _, output := range w.Plan.Outputs {
		if err := w.describe(output.Value); err != nil {
			return err
		}
	}
	return w.decode(w.Plan.Outputs, canvas)
}

// finish lets go of the sample, and of buffers that grew past this worker's share for it.
func (w *workspace) finish() {
	held := w.held
	if w.outgrown {
		w.attach(w.Executor, w.worker)
		runtime.GC() // otherwise the next large sample would pile its buffers on these
	}
	if held > 0 {
		w.memory.dismiss(held)
	}
}

// describe works out a value, after the values that it is made from.
func (w *workspace) describe(value *plan.Value) error {
	c := &w.cells[value.ID]
	if c.described {
		return nil
	}
	c.described = true
	if value.Step == nil {
		var err error
		c.data, err = w.Dataset.Read(w.draw.Index, value.ID, c.data)
		return w.blame(w.Plan.SourceName, err)
	}
	if _, caches := value.Step.Operator.(*ops.Cache); caches {
		return w.describeCached(value)
	}
	if err := w.describe(value.Input); err != nil {
		return err
	}
	input := &w.cells[value.Input.ID]
	if decoder, decodes := value.Step.Operator.(ops.Decoder); decodes {
		size, err := decoder.Open(&c.ownOrigin(value).decoder, input.data)
		w.begin(value, size, nil)
		return w.blame(value.Step.Spec.Name, err)
	}
	c.origin = input.origin
	c.recipe.Continue(&input.recipe)
	if transform, transforms := value.Step.Operator.(ops.Transform); transforms {
		return w.transform(value, transform)
	}
	return nil
}

func (w *workspace) transform(value *plan.Value, transform ops.Transform) error {
	step, recipe := value.Step, &w.cells[value.ID].recipe
	if step.Draws() {
		if leader := step.Writes[0].Input; leader != value.Input {
			if err := w.describe(leader); err != nil {
				return err
			}
			if size := w.cells[leader.ID].recipe.Size(); size != recipe.Size() {
				return w.blame(step.Spec.Name, fault.Unsupported.Errorf("%s and %s share a draw, but their sizes are %s and %s",
					leader.Name, value.Input.Name, dimensions(size), dimensions(recipe.Size())))
			}
		}
		w.random = w.draws.Fork(w.epoch, w.draw.Index, w.draw.Repeat, step.Ordinal)
		if w.random.Float() >= step.P {
			return nil
		}
	}
	err := transform.Describe(recipe, &w.random)
	if size := recipe.Size(); err == nil && size.X*size.Y > codec.MaxPixels {
		err = fault.OverLimit.Errorf("the result would be %s, and the limit is %d pixels", dimensions(size), codec.MaxPixels)
	}
	return w.blame(step.Spec.Name, err)
}

// describeCached starts from the kept image if there is one, and otherwise keeps it if there is room.
func (w *workspace) describeCached(value *plan.Value) error {
	c, input, images := &w.cells[value.ID], &w.cells[value.Input.ID], w.images[value.ID]
	var kept *pixel.Image
	if images != nil {
		kept = images[w.draw.Index].Load()
	}
	if kept == nil {
		if err := w.describe(value.Input); err != nil {
			return err
		}
		size, planes := input.recipe.Size(), value.Planes()
		bytes := pixel.Size(size.X, size.Y, planes)
		if images == nil || !w.memory.keep(int64(bytes)) {
			c.origin = input.origin
			c.recipe.Continue(&input.recipe)
			return nil
		}
		var err error
		if kept, err = w.renderToKeep(value.Input); err != nil || !images[w.draw.Index].CompareAndSwap(nil, kept) {
			w.memory.keep(-int64(bytes))
		}
		if err != nil {
			return err
		}
	}
	w.begin(value, image.Pt(kept.Width, kept.Height), kept)
	return nil
}

func (w *workspace) renderToKeep(value *plan.Value) (*pixel.Image, error) {
	if err := w.decode([]plan.Output{{Value: value}}, (*pixel.Buffer).Image); err != nil {
		return nil, err
	}
	c := &w.cells[value.ID]
	rendered := w.scratch.Resample(c.origin.pixels, c.origin.rebase(&c.recipe))
	kept := pixel.Layout(make([]byte, pixel.Size(rendered.Width, rendered.Height, rendered.Channels)), rendered.Width, rendered.Height, rendered.Channels)
	for channel := range kept.Channels {
		for y := range kept.Height {
			copy(kept.Row(channel, y), rendered.Row(channel, y))
		}
	}
	return &kept, nil
}

// blame completes a bad sample's error with its key and step.
func (w *workspace) blame(step string, err error) error {
	if err == nil {
		return nil
	}
	if bad, isBad := errors.AsType[*fault.SampleError](err); isBad {
		named := *bad
		named.Key, named.Step = w.Dataset.Key(w.draw.Index), step
		return &named
	}
	return err
}
