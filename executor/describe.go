package executor

import (
	"fmt"
	"image"
	"slices"

	"github.com/stoker-ml/stoker/internal/codec"
	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/meter"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/scene"
	"github.com/stoker-ml/stoker/internal/tensor"
	"github.com/stoker-ml/stoker/ops"
)

// describe works out a value, and on demand the values that it is made from.
func (w *workspace) describe(value *plan.Value) error {
	c := &w.cells[value.ID]
	if c.described {
		return nil
	}
	c.described, c.origin, c.spectrum.Passes = true, nil, c.spectrum.Passes[:0]
	switch value.Role {
	case plan.Read:
		if w.borrow(value) {
			return nil
		}
		err := w.sample.dataset.Read(w.sample.index, value.ID, &c.array)
		if err == nil {
			w.clock.counted[bytesRead] += int64(len(c.array.Data))
			w.adoptArray(value)
		}
		w.clock.lap(meter.Storage)
		return w.blame(w.Plan.SourceName, err)
	case plan.Followed:
		return w.describe(value.Leader)
	case plan.Cached:
		return w.describeCached(value)
	case plan.Chosen:
		choice := value.Choices[len(value.Choices)-1]
		if w.applies(value.Step) {
			choice = value.Choices[value.Step.Operator.(contract.Chooser).Pick(&w.random)]
		}
		return w.inherit(value, choice)
	}
	if err := w.describe(value.Input); err != nil {
		return err
	}
	if err := w.claimAhead(len(w.cells[value.Input.ID].array.Data)); err != nil {
		return err
	}
	err := w.runStep(value)
	w.lap(value)
	return err
}

// runStep applies a value's operator to its input, which has been described.
func (w *workspace) runStep(value *plan.Value) (err error) {
	c, input := &w.cells[value.ID], &w.cells[value.Input.ID]
	switch operator := value.Step.Operator; value.Role {
	case plan.Decoded:
		var size image.Point
		size, err = operator.(contract.Decoder).Open(&c.ownOrigin(value).decoder, input.array.Data)
		w.begin(value, size, nil)
	case plan.Transformed:
		return w.transform(value)
	case plan.Converted:
		err = w.inherit(value, value.Input)
		c.recipe.Converted()
	case plan.Observed:
		scene.Begin(&w.scene, &input.recipe)
		operator.(contract.Observer).Observe(&w.scene, &c.array)
	case plan.Analyzed:
		err = w.analyze(value)
	case plan.Computed:
		return w.compute(value)
	}
	return w.blame(value.Step.Spec.Name, err)
}

// inherit makes value the same as another.
func (w *workspace) inherit(value, other *plan.Value) error {
	if err := w.describe(other); err != nil {
		return err
	}
	c, from := &w.cells[value.ID], &w.cells[other.ID]
	if other.Rendered() || other.Kind == tensor.MaskKind {
		c.origin = from.origin
		c.recipe.Continue(&from.recipe)
	}
	if from.pending() {
		c.spectrum.Continue(&from.spectrum)
	} else if !other.Rendered() {
		c.array.Set(&from.array)
	}
	return nil
}

// applies starts the step's random stream for this sample, and draws whether the step applies.
func (w *workspace) applies(step *plan.Step) bool {
	if !step.Draws() {
		return true
	}
	w.random = w.sample.random.Fork(step.Ordinal)
	return w.random.Float() < step.P
}

// transform describes an image's next version, and those of its followers.
func (w *workspace) transform(value *plan.Value) error {
	step, recipe := value.Step, &w.cells[value.ID].recipe
	if err := w.gatherScene(value); err != nil {
		return err
	}
	var err error
	if w.applies(step) {
		recipe.Pin(step.Place(), func() { err = step.Operator.(ops.Transform).Describe(&w.scene, &w.random) })
		for _, follower := range value.Followers {
			if follower.Rendered() {
				w.cells[follower.ID].recipe.Pin(step.Place(), func() {})
			}
		}
		recipe.Credit(w.meters.charged[step])
	}
	if size := recipe.Size(); err == nil && size.X*size.Y > codec.MaxPixels {
		err = fault.OverLimit.Errorf("the result would be %s, and the limit is %d pixels", dimensions(size), codec.MaxPixels)
	}
	if err == nil {
		err = w.dropVanished(value.Followers)
	}
	return w.blame(step.Spec.Name, err)
}

// gatherScene starts a transformed value and its followers from their inputs.
func (w *workspace) gatherScene(value *plan.Value) error {
	step := value.Step
	if first := step.Writes[0].Input; step.Draws() && first != value.Input && first.Rendered() {
		if err := w.describe(first); err != nil {
			return err
		}
		if theirs, own := w.sizeOf(first), w.sizeOf(value.Input); theirs != own {
			return w.blame(step.Spec.Name, fault.Unsupported.Errorf("%s and %s share a draw, but their sizes are %s and %s",
				first.Name, value.Input.Name, dimensions(theirs), dimensions(own)))
		}
	}
	for _, follower := range value.Followers {
		if err := w.inherit(follower, follower.Input); err != nil {
			return err
		}
		w.cells[follower.ID].described = true
		if err := w.checkFit(follower, value.Input); err != nil {
			return w.blame(step.Spec.Name, err)
		}
	}
	// The scene is the workspace's only one, so it is set up after all that describing.
	err := w.inherit(value, value.Input)
	scene.Begin(&w.scene, &w.cells[value.ID].recipe)
	for _, follower := range value.Followers {
		c := &w.cells[follower.ID]
		scene.Attach(&w.scene, follower.Kind, &c.recipe, &c.array)
	}
	return err
}

// sizeOf is the size of an image or a mask, or of the image that boxes or keypoints were drawn on. It is zero if unknown.
func (w *workspace) sizeOf(value *plan.Value) image.Point {
	c := &w.cells[value.ID]
	if value.Rendered() || value.Kind == tensor.MaskKind {
		return c.recipe.Size()
	}
	return c.array.Canvas
}

func (w *workspace) checkFit(annotation, img *plan.Value) error {
	if own, wanted := w.sizeOf(annotation), w.sizeOf(img); own != wanted && own != (image.Point{}) {
		return fault.Corrupt.Errorf("%s is for a size of %s, but %s, upright, is %s", annotation.Name, dimensions(own), img.Name, dimensions(wanted))
	}
	return nil
}

// dropVanished removes the boxes that have no area left, with their rows of other fields.
func (w *workspace) dropVanished(followers []*plan.Value) error {
	for _, boxes := range followers {
		if boxes.Kind != tensor.BoxesKind {
			continue
		}
		corners := &w.cells[boxes.ID].array
		w.rows = scene.Survivors(w.rows[:0], corners)
		for _, follower := range followers {
			if rows := &w.cells[follower.ID].array; follower.Boxes == boxes {
				if rows.Shape[0] != corners.Shape[0] {
					return fault.Corrupt.Errorf("%s has %d rows for %d boxes", follower.Name, rows.Shape[0], corners.Shape[0])
				}
				rows.KeepRows(w.rows)
			}
		}
		corners.KeepRows(w.rows)
	}
	return nil
}

// compute runs a plain Go function.
func (w *workspace) compute(value *plan.Value) error {
	step, out := value.Step, &w.cells[value.ID].array
	if err := w.checkAligned(value); err != nil {
		return err
	}
	if !w.applies(step) {
		return w.inherit(value, value.Input)
	}
	if value.Input.Rendered() {
		if err := w.decodeNow(value.Input); err != nil {
			return err
		}
	}
	in := w.flatten(value.Input)
	out.DType = ""
	err := step.Operator.(ops.Function).Apply(in, out, &w.random)
	if sharesMemory(in.Data, out.Data) {
		*out = tensor.Array{} // or a later sample would write into a batch, or a mapped file
		return fmt.Errorf("%s gave out the memory of in; it must call out.Reset and fill that, or copy with out.Set(in)", step.Spec.Name)
	}
	if err != nil {
		return w.blame(step.Spec.Name, err)
	}
	if value.DType != "" && (out.DType != value.DType || !value.Shape.Admits(out.Shape)) {
		return fmt.Errorf("%s made %s %v of %q, but declared %s", step.Spec.Name, out.DType, out.Shape, w.sample.key(), value.Field)
	}
	if value.Kind == tensor.KeypointsKind && out.Mirror == nil && slices.Equal(out.Shape, in.Shape) {
		out.Mirror = in.Mirror // so that a later flip still swaps left and right
	}
	w.adoptArray(value)
	return nil
}

// sharesMemory reports whether one slice was cut from the other, in which case their room ends in the same place.
func sharesMemory(a, b []byte) bool {
	return cap(a) > 0 && cap(b) > 0 && &a[:cap(a)][cap(a)-1] == &b[:cap(b)][cap(b)-1]
}
