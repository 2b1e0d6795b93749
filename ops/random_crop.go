package ops

import (
	"fmt"

	"github.com/stoker-ml/stoker/internal/fault"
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
	Size        Size    `param:"size" required:"true" len:"1,2" min:"1" max:"16384" doc:"the crop's side, or [height, width]"`
	Padding     Margins `param:"padding" default:"0" len:"1,2,4" min:"0" max:"16384" doc:"pixels added on all sides, as [left and right, top and bottom], or as [left, top, right, bottom]"`
	PadIfNeeded bool    `param:"pad_if_needed" default:"false" doc:"pad an image that is smaller than the crop"`
	Bordered
}

func (o *randomCrop) Infer(in Field) (Field, error) {
	if in.Shape.Elements() != tensor.Varies {
		// The size is known, so a crop that no sample can give is a mistake in the pipeline.
		if err := o.pad(scene.Blank(sizeOf(in))); err != nil {
			return in, &Mistake{Param: "size", Message: err.Error(), Suggestion: tooSmallAdvice}
		}
	}
	return o.pads(in, o.Size.point())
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
	img.Pad(left, top, right, bottom, o.Border, o.Fill)
	if size := img.Size(); size.X < crop.X || size.Y < crop.Y {
		return fmt.Errorf("the image is %d wide and %d high, and the crop %d by %d", size.X, size.Y, crop.X, crop.Y)
	}
	return nil
}
