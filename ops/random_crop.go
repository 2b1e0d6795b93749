package ops

import (
	"fmt"
	"image"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/scene"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[randomCrop](Spec{
		Name:  "random_crop",
		Doc:   "Crops a part of a fixed size at a random place, after optional padding.",
		Takes: pictures, Geometric: true, Random: true,
	})
}

type randomCrop struct {
	Size        Size             `param:"size" required:"true" len:"1,2" min:"1" max:"16384" doc:"the crop's side, or [height, width]"`
	Padding     []int            `param:"padding" default:"0" len:"1,2,4" min:"0" max:"16384" doc:"pixels added on all sides, as [left and right, top and bottom], or as [left, top, right, bottom]"`
	PadIfNeeded bool             `param:"pad_if_needed" default:"false" doc:"pad an image that is smaller than the crop"`
	Fill        []int            `param:"fill" default:"0" len:"1,3" min:"0" max:"255" doc:"the level or colour of constant padding"`
	Border      primitive.Border `param:"padding_mode" default:"constant" enum:"constant,edge,reflect,symmetric" doc:"what the padding shows"`
}

func (o *randomCrop) Infer(in Field) (Field, error) {
	if len(o.Fill) > 1 && len(in.Shape) == 3 && in.Shape[2]*in.DType.Size() != len(o.Fill) {
		return in, &Mistake{Param: "fill", Message: "a colour fill needs an 8-bit RGB image", Suggestion: "give one level"}
	}
	if in.Shape.Elements() != tensor.Varies {
		// The size is known, so a crop that no sample can give is a mistake in the pipeline.
		if err := o.pad(scene.Blank(image.Pt(in.Shape[1], in.Shape[0]))); err != nil {
			return in, &Mistake{Param: "size", Message: err.Error(), Suggestion: tooSmallAdvice}
		}
	}
	return withSize(in, o.Size.point()), nil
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
	crop, sides := o.Size.point(), len(o.Padding)
	left, top, right, bottom := o.Padding[0], o.Padding[1%sides], o.Padding[2%sides], o.Padding[3%sides]
	if o.PadIfNeeded {
		// Like torchvision, add the whole shortfall on both sides, so that the image can land anywhere.
		size := img.Size()
		shortX, shortY := max(crop.X-size.X-left-right, 0), max(crop.Y-size.Y-top-bottom, 0)
		left, top, right, bottom = left+shortX, top+shortY, right+shortX, bottom+shortY
	}
	img.Pad(left, top, right, bottom, o.Border, o.Fill)
	if size := img.Size(); size.X < crop.X || size.Y < crop.Y {
		return fmt.Errorf("the image is %d wide and %d high, and the crop %d by %d", size.X, size.Y, crop.X, crop.Y)
	}
	return nil
}
