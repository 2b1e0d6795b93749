package executor

import (
	"fmt"
	"image"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/sizing"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// column gathers one output of a batch. Images go straight to the back end, and arrays wait here.
type column struct {
	*plan.Output
	draft  *draft
	number int
	// fixed holds arrays whose shape the plan knows, and arrays those whose shape varies, by slot and view.
	fixed  []byte
	arrays *[]tensor.Array
	// analyst is set if the back end makes the output's spectrograms. Arrays then holds only their shapes.
	analyst plan.Analyst
	// agreed is the images' size, which the first sample to get there decides. Ragged ones each have theirs in sizes.
	agreed atomic.Uint64
	sizes  []image.Point
}

func (c *column) open(d *draft, number int) {
	c.Output, c.draft, c.number = &d.Plan.Outputs[number], d, number
	if c.Spectral() {
		c.analyst, _ = d.assembly.(plan.Analyst)
	}
	switch slots := len(d.slots); {
	case c.Store != nil && c.Store.Ragged:
		c.sizes = make([]image.Point, slots)
	case c.Store != nil:
	case c.Shape.Elements() != tensor.Varies && c.analyst == nil:
		c.fixed = d.assembly.Memory(number, slots*c.Shape.Elements()*c.DType.Size())
	default:
		if c.arrays, _ = d.spareArrays.Get().(*[]tensor.Array); c.arrays == nil || len(*c.arrays) < slots*len(c.Parts) {
			c.arrays = new(make([]tensor.Array, slots*len(c.Parts)))
		}
	}
}

// offer lets a source or a step write an array straight into its place in the batch.
func (c *column) offer(w *workspace, slot int) {
	const cheapToCopy = 256
	if len(c.fixed) <= cheapToCopy*len(c.draft.slots) {
		return
	}
	part, size := c.Parts[0], len(c.fixed)/len(c.draft.slots)
	plain := c.Kind == tensor.TensorKind && !c.Annotates() && c.Value == part && (part.Role == plan.Read || part.Role == plan.Computed)
	if cell := &w.cells[part.ID]; plain && !cell.ownsMemory {
		tensor.Occupy(&cell.array, c.fixed[slot*size:][:size])
		w.occupants = append(w.occupants, cell)
	}
}

// vacate keeps a later sample from writing into this batch.
func (w *workspace) vacate() {
	for _, cell := range w.occupants {
		cell.array.Data = nil
	}
	w.occupants = w.occupants[:0]
}

// put takes the sample that a worker has prepared.
func (c *column) put(w *workspace, slot int) error {
	for view, part := range c.Parts {
		cell, at := &w.cells[part.ID], slot*len(c.Parts)+view
		switch {
		case c.Measured != nil:
			lengths := tensor.View[int64](c.fixed)[at*len(part.Shape):]
			for i, length := range w.shapeOf(part) {
				lengths[i] = int64(length)
			}
		case c.Store != nil:
			if err := c.noteSize(slot, cell.recipe.Size()); err != nil {
				return err
			}
			c.draft.assembly.Render(&w.scratch, at, c.number, cell.origin.pixels, cell.origin.rebase(&cell.recipe))
			if w.rendersHere {
				w.lapRender(part)
			}
		case c.analyst != nil:
			c.handOver(w, at, cell)
		case c.arrays != nil:
			(*c.arrays)[at].Set(w.flatten(part))
		default:
			if data := w.flatten(part).Data; len(data) > 0 && &data[0] != &c.fixed[at*len(data)] {
				copy(c.fixed[at*len(data):], data)
				cell.ownsMemory = true
			}
		}
	}
	return nil
}

func (w *workspace) shapeOf(value *plan.Value) tensor.Shape {
	switch c := &w.cells[value.ID]; {
	case value.Rendered():
		w.shape = value.AppendShape(w.shape[:0], c.recipe.Size())
	case value.Kind == tensor.MaskKind:
		w.shape = append(w.shape[:0], c.array.Shape[0], c.recipe.Size().Y, c.recipe.Size().X)
	case c.pending():
		return c.spectrum.Shape
	default:
		return c.array.Shape
	}
	return w.shape
}

func (c *column) noteSize(slot int, size image.Point) error {
	if c.sizes != nil {
		c.sizes[slot] = size
		return nil
	}
	packed := uint64(size.X)<<32 | uint64(size.Y)
	if c.agreed.Load() == packed || c.agreed.CompareAndSwap(0, packed) || c.agreed.Load() == packed {
		return nil
	}
	return &misfit{c, size}
}

func (c *column) agreedSize() image.Point {
	packed := c.agreed.Load()
	return image.Pt(int(packed>>32), int(uint32(packed)))
}

// close returns the tensor whose rows are the given slots. The back end supplies the memory of images.
func (c *column) close(rows []int) (tensor.Tensor, error) {
	t := tensor.Tensor{DType: c.DType, Shape: tensor.Shape{len(rows)}}
	if c.Role == plan.Stacked {
		t.Shape = append(t.Shape, len(c.Parts))
	}
	switch {
	case c.Store != nil:
		size := c.agreedSize()
		for i := 0; c.sizes != nil && i < len(rows); i++ {
			own := c.sizes[rows[i]]
			size = image.Pt(max(size.X, sizing.RoundUp(own.X, c.Multiple)), max(size.Y, sizing.RoundUp(own.Y, c.Multiple)))
		}
		t.Shape = c.Parts[0].AppendShape(t.Shape, size)
	case c.arrays != nil:
		defer c.draft.spareArrays.Put(c.arrays)
		shape, err := c.commonShape(rows)
		if err != nil {
			return t, err
		}
		if t.Shape = append(t.Shape, shape...); c.analyst == nil {
			t.Data = c.join(rows, shape)
		}
	default:
		t.Shape = append(t.Shape[:1], c.Shape...)
		t.Data = tensor.Arrange(c.fixed, c.Shape.Elements()*c.DType.Size(), rows)
	}
	return t, nil
}

// commonShape is the shape that all the rows' arrays have, or are padded to.
func (c *column) commonShape(rows []int) (tensor.Shape, error) {
	views := len(c.Parts)
	common := slices.Clone((*c.arrays)[rows[0]*views].Shape)
	for _, slot := range rows {
		for _, array := range (*c.arrays)[slot*views:][:views] {
			if c.Padding == nil && !slices.Equal(array.Shape, common) {
				return nil, c.mismatch(slot, array.Shape.String(), rows[0], common.String(), "end the graph with pad_batch")
			}
			for i, length := range array.Shape {
				common[i] = max(common[i], length)
			}
		}
	}
	for i, declared := range c.Parts[0].Shape {
		if counts := c.Kind == tensor.KeypointsKind || i == 0 && (c.Per != "" || c.Kind == tensor.BoxesKind); c.Padding != nil && declared == tensor.Varies && !counts {
			common[i] = sizing.RoundUp(common[i], c.Multiple)
		}
	}
	return common, nil
}

// Copying is quick beside making samples, so one goroutine keeps up with coresPerJoiner, and is worth starting for joinBytes.
const coresPerJoiner, joinBytes = 4, 1 << 20

// join stays off the pool, where it would wait behind all the later batches.
func (c *column) join(rows []int, shape tensor.Shape) []byte {
	views, size := len(c.Parts), shape.Elements()*c.DType.Size()
	count := len(rows) * views
	data := c.draft.assembly.Memory(c.number, count*size)
	parts := max(min(len(data)/joinBytes, c.draft.Budget.Cores/coresPerJoiner, count), 1)
	joinPart := func(part int) {
		for at := part; at < count; at += parts {
			array := &(*c.arrays)[rows[at/views]*views+at%views]
			tensor.Embed(data[at*size:][:size], shape, array.Data, array.Shape, c.Padding)
		}
	}
	var others sync.WaitGroup
	for part := 1; part < parts; part++ {
		others.Go(func() { joinPart(part) })
	}
	joinPart(0)
	others.Wait()
	return data
}

// misfit is an image whose size is not its batch's.
type misfit struct {
	column *column
	size   image.Point
}

func (*misfit) Error() string { return "the size differs" }

func (m *misfit) explain(slot int) error {
	return m.column.mismatch(slot, dimensions(m.size), slices.IndexFunc(m.column.draft.slots, isGood), dimensions(m.column.agreedSize()),
		"end with resize (size: [height, width]), center_crop, random_resized_crop or pad_batch")
}

func (c *column) mismatch(slot int, size string, otherSlot int, otherSize, advice string) error {
	key := func(slot int) string {
		if slot < 0 {
			return "another sample"
		}
		return fmt.Sprintf("%q", c.draft.Dataset.Key(c.draft.slots[slot].index))
	}
	return fault.Errorf(fault.InvalidPipeline, "the samples of a batch must have one size, but %s is %s in %s and %s in %s; %s, or %s",
		c.Name, size, key(slot), otherSize, key(otherSlot), advice, c.draft.oneByOne)
}
