package executor

import (
	"image"

	"github.com/stoker-ml/stoker/internal/meter"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// Recipes are normally carried out by the back end, at the end. This file is for the values that
// cross between recipes and memory before that.

// adoptArray starts a recipe from an image or a mask that a source or a function gave as an array.
func (w *workspace) adoptArray(value *plan.Value) {
	c := &w.cells[value.ID]
	switch shape := c.array.Shape; {
	case value.Rendered():
		planes := c.ownOrigin(value).buffer.Image(shape[1], shape[0], value.Planes())
		for channel := range planes.Channels {
			for y := range planes.Height {
				row, packed := planes.Row(channel, y), c.array.Data[y*planes.Width*planes.Channels+channel:]
				for x := range row {
					row[x] = packed[x*planes.Channels]
				}
			}
		}
		w.begin(value, image.Pt(planes.Width, planes.Height), &planes)
	case value.Kind == tensor.MaskKind:
		c.recipe.Begin(image.Pt(shape[2], shape[1]), true, w.Plan.Settings.Fuse)
		c.recipe.SetMaskFill(0) // an object does not reach into the padding
	}
}

func (w *workspace) decodeNow(value *plan.Value) error {
	return w.decode([]*plan.Value{value}, (*pixel.Buffer).Image)
}

// lapRender charges the end of a rendering to the resampling that it fuses with, or else to the value's last step.
func (w *workspace) lapRender(value *plan.Value) {
	passes, _ := primitive.SplitStored(w.cells[value.ID].recipe.Passes)
	if last := &passes[len(passes)-1]; last.Kind == primitive.KindResample && (last.Resample.X.Scales() || last.Resample.Y.Scales()) {
		w.lapPass(last.Step)
	} else if value.Role == plan.Decoded {
		w.clock.lap(meter.Transfer)
	} else {
		w.lap(value)
	}
}

// flatten returns a value as an array. An image's window must have been decoded.
func (w *workspace) flatten(value *plan.Value) *tensor.Array {
	c := &w.cells[value.ID]
	switch {
	case value.Rendered():
		w.shape = value.AppendShape(w.shape[:0], c.recipe.Size())
		c.flat.Reset(value.DType, w.shape...)
		w.scratch.Render(c.flat.Data, c.origin.pixels, c.origin.rebase(&c.recipe), value.ImageStore())
		w.lapRender(value)
	case value.Kind == tensor.MaskKind:
		count, height, width, size := c.array.Shape[0], c.array.Shape[1], c.array.Shape[2], c.recipe.Size()
		c.flat.Reset(tensor.Uint8, count, size.Y, size.X)
		for i := range count {
			plane := pixel.Image{Pix: c.array.Data[i*height*width : cap(c.array.Data)], Width: width, Height: height, Channels: 1, Stride: width}
			w.scratch.Render(c.flat.Data[i*size.X*size.Y:][:size.X*size.Y], plane, c.recipe.Passes, value.ImageStore())
		}
	case c.pending():
		w.spectra.Run(&c.array, &c.spectrum)
		c.spectrum.Passes = c.spectrum.Passes[:0]
		fallthrough
	default:
		return &c.array
	}
	return &c.flat
}

// describeCached starts from the kept image if there is one, and otherwise keeps it if there is room.
func (w *workspace) describeCached(value *plan.Value) error {
	images := w.images[value.ID]
	var kept *pixel.Image
	if images != nil {
		kept = images[w.sample.index].Load()
	}
	if w.clock.countLookup(cacheHits, kept != nil); kept == nil {
		if err := w.describe(value.Input); err != nil {
			return err
		}
		size := w.sizeOf(value.Input)
		bytes := pixel.Size(size.X, size.Y, value.Planes())
		if images == nil || !w.memory.keep(int64(bytes)) {
			return w.inherit(value, value.Input)
		}
		var err error
		if kept, err = w.renderToKeep(value.Input); err != nil || !images[w.sample.index].CompareAndSwap(nil, kept) {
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
	if err := w.decodeNow(value); err != nil {
		return nil, err
	}
	c := &w.cells[value.ID]
	rendered := w.scratch.Run(c.origin.pixels, c.origin.rebase(&c.recipe))
	width, height, channels := rendered.Width, rendered.Height, rendered.Channels
	kept := pixel.Layout(make([]byte, pixel.Size(width, height, channels)), width, height, channels)
	pixel.Copy(kept, rendered)
	w.lapRender(value)
	return &kept, nil
}
