package ops

import (
	"image"

	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[resize](Spec{
		Name:  "resize",
		Doc:   "Resizes with antialiasing.",
		Takes: pictures, Geometric: true,
	})
}

type resize struct {
	Size    extent `param:"size" required:"true" len:"1,2" min:"1" max:"16384" doc:"the shorter side, keeping the aspect ratio, or [height, width]"`
	MaxSize int    `param:"max_size" min:"1" doc:"the most that the longer side may be, when size gives the shorter"`
	filterParams
}

func (o *resize) Check() error {
	if o.MaxSize > 0 && (len(o.Size) == 2 || o.MaxSize < o.Size[0]) {
		return &Mistake{Param: "max_size", Message: "max_size needs a single size that is no larger", Suggestion: "such as size: 800 and max_size: 1333"}
	}
	return nil
}

func (o *resize) Infer(in Field) (Field, error) {
	if len(o.Size) == 1 && in.Shape.Elements() == tensor.Varies {
		return resized(in, anySize)
	}
	return resized(in, o.target(sizeOf(in)))
}

func (o *resize) Describe(img *Image, _ *Random) error {
	img.Resize(o.target(img.Size()), o.Filter)
	return nil
}

func (o *resize) target(size image.Point) image.Point {
	if len(o.Size) == 2 {
		return o.Size.point()
	}
	short := o.Size[0]
	long := short * max(size.X, size.Y) / min(size.X, size.Y)
	if o.MaxSize > 0 && long > o.MaxSize {
		short, long = max(o.MaxSize*short/long, 1), o.MaxSize
	}
	if size.X <= size.Y {
		return image.Pt(short, long)
	}
	return image.Pt(long, short)
}
