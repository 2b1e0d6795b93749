package preview

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// grid is a window on the numbers of a part.
type grid struct {
	part    part
	start   int
	shape   tensor.Shape
	strides []int
}

// grid is one view of an output, without its padding.
func (r Row) grid(output, view int) grid {
	p := r.part(output, view)
	g := grid{part: p, shape: slices.Clone(p.shape)}
	for axis := range p.shape {
		g.strides = append(g.strides, p.shape[axis+1:].Elements())
	}
	if i := slices.IndexFunc(r.Outputs, func(o plan.Output) bool { return o.Measured == r.Outputs[output].Value }); i >= 0 {
		lengths := tensor.View[int64](r.Tensors[i].Data)[(r.Number*len(r.Outputs[i].Parts)+view)*len(g.shape):]
		for axis := range g.shape {
			g.shape[axis] = int(lengths[axis])
		}
	}
	return g
}

// pick takes one position along an axis.
func (g grid) pick(axis, position int) grid {
	without := func(list []int) []int { return slices.Concat(list[:axis], list[axis+1:]) }
	return grid{g.part, g.start + position*g.strides[axis], without(g.shape), without(g.strides)}
}

// numbers lists the elements, with the last axis varying fastest.
func (g grid) numbers() (numbers []float64) {
	for i := range g.shape[0] {
		if len(g.shape) == 1 {
			numbers = append(numbers, g.part.at(g.start+i*g.strides[0]))
		} else {
			numbers = append(numbers, g.pick(0, i).numbers()...)
		}
	}
	return numbers
}

// stretch maps numbers onto 0 to 1, in place, and returns the range of the finite ones. NaN becomes 0.
func stretch(numbers []float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, number := range numbers {
		if math.Abs(number) <= math.MaxFloat64 {
			low, high = min(low, number), max(high, number)
		}
	}
	for i, number := range numbers {
		if numbers[i] = min(max((number-low)/(high-low), 0), 1); math.IsNaN(numbers[i]) {
			numbers[i] = 0
		}
	}
	return low, high
}

func emptyTile(g grid) Tile {
	return Tile{picture: image.NewRGBA(image.Rect(0, 0, 1, 1)), note: fmt.Sprint(g.shape)}
}

// crossSection cuts an array in the middle of its shortest axes, until a plane is left. A last cut
// through three channels gives colour instead.
func crossSection(whole grid) Tile {
	if whole.shape.Elements() == 0 {
		return emptyTile(whole)
	}
	g, numbers := whole, []float64(nil)
	for len(g.shape) > 2 {
		axis := slices.Index(g.shape, slices.Min(g.shape))
		if len(g.shape) == 3 && g.shape[axis] == 3 {
			numbers = slices.Concat(g.pick(axis, 0).numbers(), g.pick(axis, 1).numbers(), g.pick(axis, 2).numbers())
		}
		g = g.pick(axis, g.shape[axis]/2)
	}
	if numbers == nil {
		numbers = g.numbers()
	}
	low, high := stretch(numbers)
	img, pixels := image.NewRGBA(image.Rect(0, 0, g.shape[1], g.shape[0])), g.shape.Elements()
	for i := range pixels {
		for c := range 3 {
			img.Pix[4*i+c] = uint8(math.Round(255 * numbers[(c*pixels+i)%len(numbers)]))
		}
		img.Pix[4*i+3] = 255
	}
	return Tile{picture: img, note: fmt.Sprintf("%v %.4g to %.4g", whole.shape, low, high)}
}
