package ops

import (
	"fmt"
	"slices"

	"github.com/stoker-ml/stoker/internal/tensor"
)

// maxSide bounds the sizes and margins of images.
const maxSide = 16384

// cropParams is the parameter of the crops that take both images and arrays.
type cropParams struct {
	Size extent `param:"size" required:"true" len:"1,2,3" min:"-1" max:"1073741824" doc:"the crop's side, or [height, width]. For an array, the lengths of its last axes, such as [depth, height, width], where -1 keeps an axis whole"`
}

// cropped is the field that the crop makes.
func (c *cropParams) cropped(in Field) (Field, error) {
	if !isArray(in) {
		if len(c.Size) > 2 || slices.Min(c.Size) < 1 || slices.Max(c.Size) > maxSide {
			return in, &Mistake{Param: "size", Message: fmt.Sprintf("an image cannot be cropped to %v", c.Size), Suggestion: fmt.Sprintf("give 1 or 2 values, from 1 up to %d", maxSide)}
		}
		return withSize(in, c.Size.point()), nil
	}
	if slices.Contains(c.Size, 0) {
		return in, &Mistake{Param: "size", Message: "size cannot be 0", Suggestion: "write -1 to keep an axis whole"}
	}
	if err := checkRank("size", c.axes(in.Shape), in); err != nil {
		return in, err
	}
	shape := slices.Clone(in.Shape)
	for back := range c.axes(shape) {
		shape[len(shape)-1-back] = c.length(back, shape[len(shape)-1-back])
	}
	return rearranged(in, shape)
}

// axes is how many of an array's last axes are cropped.
func (c *cropParams) axes(shape tensor.Shape) int { return lastAxes(len(c.Size), len(shape)) }

// length is the crop's along an axis, which is counted back from the last.
func (c *cropParams) length(back, whole int) int {
	if length := c.Size[len(c.Size)-1-back%len(c.Size)]; length != tensor.Varies {
		return length
	}
	return whole
}

func (c *cropParams) Aligns(a, b tensor.Shape) bool {
	return slices.Equal(a[len(a)-c.axes(a):], b[len(b)-c.axes(b):])
}
