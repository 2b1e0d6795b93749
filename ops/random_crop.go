package ops

import (
	"cmp"
	"fmt"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/scene"
	"github.com/stoker-ml/stoker/internal/strided"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[randomCrop](Spec{
		Name:  "random_crop",
		Doc:   "Crops a part of a fixed size at a random place, after optional padding.",
		Takes: picturesAndTensors, Geometric: true, Random: true,
	})
}

type randomCrop struct {
	cropParams
	Padding     margins `param:"padding" default:"0" len:"1,2,3,4,6" min:"0" max:"16384" doc:"pixels added on all sides, as [left and right, top and bottom], or as [left, top, right, bottom]. A volume takes 3 or 6 values, with its depth's after top and after bottom"`
	PadIfNeeded bool    `param:"pad_if_needed" default:"false" doc:"pad an image or an array that is smaller than the crop"`
	borderParams
}

func (o *randomCrop) Infer(in Field) (Field, error) {
	out, err := o.cropped(in)
	if err = cmp.Or(err, o.prepare(in, o.Padding)); err != nil {
		return in, err
	}
	if isArray(in) {
		return o.inferArray(in)
	}
	if in.Shape.Elements() != tensor.Varies {
		// The size is known, so a crop that no sample can give is a mistake in the pipeline.
		if err := o.pad(scene.Blank(sizeOf(in))); err != nil {
			return in, &Mistake{Param: "size", Message: err.Error(), Suggestion: tooSmallAdvice}
		}
	}
	return out, nil
}

const tooSmallAdvice = "set pad_if_needed: true, or resize first"

func (o *randomCrop) Describe(img *Image, random *Random) error {
	if err := o.pad(img); err != nil {
		return fault.Unsupported.Errorf("%v; %s", err, tooSmallAdvice)
	}
	img.Crop(placeAnywhere(o.Size.point(), img.Size(), random))
	return nil
}

// pad adds the padding, and fails if the crop still does not fit.
func (o *randomCrop) pad(img *Image) error {
	crop := o.Size.point()
	left, top, right, bottom := o.Padding.sides()
	if o.PadIfNeeded {
		// Like torchvision, add the whole shortfall on both sides, so that the image can land anywhere.
		size := img.Size()
		shortX, shortY := max(crop.X-size.X-left-right, 0), max(crop.Y-size.Y-top-bottom, 0)
		left, top, right, bottom = left+shortX, top+shortY, right+shortX, bottom+shortY
	}
	img.Pad(left, top, right, bottom, o.Border, o.levels)
	if size := img.Size(); size.X < crop.X || size.Y < crop.Y {
		return fmt.Errorf("the image is %d wide and %d high, and the crop %d by %d", size.X, size.Y, crop.X, crop.Y)
	}
	return nil
}

func (o *randomCrop) inferArray(in Field) (Field, error) {
	if o.Padding.given() > o.axes(in.Shape) {
		return in, &Mistake{Param: "padding", Message: "padding is for more axes than size", Suggestion: "give size a length for each, or -1"}
	}
	in.Shape = o.Padding.around(in.Shape, o.axes(in.Shape))
	out, err := o.cropped(in)
	for i, length := range in.Shape {
		if length != tensor.Varies && length < out.Shape[i] && !o.PadIfNeeded {
			return in, &Mistake{Param: "size", Message: fmt.Sprintf("the array is %v, and the crop %v", in.Shape, out.Shape), Suggestion: "set pad_if_needed: true"}
		}
	}
	return out, err
}

// Apply draws as Describe does, so an array stays in line with an image of its size.
func (o *randomCrop) Apply(in, out *Array, random *Random) error {
	var room strided.Room
	axes := room.Whole(in.Shape)
	for back := o.axes(in.Shape) - 1; back >= 0; back-- {
		axis := &axes[len(axes)-1-back]
		before, after := o.Padding.along(back)
		padded := before + axis.Stored + after
		axis.Length = o.length(back, padded)
		short := max(axis.Length-padded, 0)
		if short > 0 && !o.PadIfNeeded {
			return BadSample("the array is %v, and the crop %v; set pad_if_needed: true", in.Shape, tensor.Shape(o.Size))
		}
		axis.First = random.IntN(padded+2*short-axis.Length+1) - before - short
	}
	return copyView(in, out, axes, o.outside(in.DType))
}
