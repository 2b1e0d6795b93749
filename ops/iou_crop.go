package ops

import (
	"cmp"
	"image"
	"slices"

	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[iouCrop](Spec{
		Name: "iou_crop",
		Doc: "Crops a random part that overlaps some box well enough, as torchvision's RandomIoUCrop does. " +
			"Boxes whose centres fall outside are removed. An image with no boxes, or no such part, stays whole.",
		Takes: []Kind{tensor.ImageKind}, Geometric: true, Random: true,
	})
}

type iouCrop struct {
	Scale    []float64 `param:"scale" default:"[0.3, 1]" len:"2" above:"0" max:"1" doc:"the range of each side's share of the image's"`
	Ratio    []float64 `param:"ratio" default:"[0.5, 2]" len:"2" above:"0" doc:"the range of the crop's width over its height"`
	Overlaps []float64 `param:"sampler_options" default:"[0, 0.1, 0.3, 0.5, 0.7, 0.9, 1]" min:"0" max:"1" doc:"the least intersections over union to pick from; 1 leaves the image whole"`
	Trials   int       `param:"trials" default:"40" min:"1" max:"1000" doc:"crops to try before another option is picked"`
}

// overlapPicks bounds a search that torchvision lets run for ever.
const overlapPicks = 20

func (o *iouCrop) Check() error {
	if len(o.Overlaps) == 0 {
		return &Mistake{Param: "sampler_options", Message: "sampler_options is empty", Suggestion: "list at least one"}
	}
	return cmp.Or(checkRange("scale", o.Scale), checkRange("ratio", o.Ratio))
}

func (*iouCrop) Infer(in Field) (Field, error) { return withSize(in, anySize), nil }

func (*iouCrop) SeeksBoxes() {}

func (o *iouCrop) Describe(img *Image, random *Random) error {
	crop, found := o.search(img.Size(), img.Boxes(), random)
	if !found {
		return nil
	}
	for box := range slices.Chunk(img.Boxes(), 4) {
		if !holdsCentre(crop, box) {
			clear(box)
		}
	}
	img.Crop(crop)
	return nil
}

func (o *iouCrop) search(size image.Point, boxes []float32, random *Random) (crop image.Rectangle, found bool) {
	for range overlapPicks {
		least := o.Overlaps[random.IntN(len(o.Overlaps))]
		if least >= 1 || len(boxes) == 0 {
			break
		}
		for range o.Trials {
			width := int(float64(size.X) * random.Uniform(o.Scale[0], o.Scale[1]))
			height := int(float64(size.Y) * random.Uniform(o.Scale[0], o.Scale[1]))
			crop = image.Rect(0, 0, width, height).Add(image.Pt(random.IntN(size.X-width), random.IntN(size.Y-height)))
			if ratio := float64(width) / float64(height); crop.Empty() || ratio < o.Ratio[0] || ratio > o.Ratio[1] {
				continue
			}
			for box := range slices.Chunk(boxes, 4) {
				if holdsCentre(crop, box) && overlap(crop, box) >= least {
					return crop, true
				}
			}
		}
	}
	return crop, false
}

func holdsCentre(crop image.Rectangle, box []float32) bool {
	x, y := (box[0]+box[2])/2, (box[1]+box[3])/2
	return float32(crop.Min.X) < x && x < float32(crop.Max.X) && float32(crop.Min.Y) < y && y < float32(crop.Max.Y)
}

// overlap is the intersection over union. Products of float32s are exact in float64, so fusing cannot change them.
func overlap(crop image.Rectangle, box []float32) float64 {
	width := min(box[2], float32(crop.Max.X)) - max(box[0], float32(crop.Min.X))
	height := min(box[3], float32(crop.Max.Y)) - max(box[1], float32(crop.Min.Y))
	shared := float64(width) * float64(height)
	return shared / (float64(box[2]-box[0])*float64(box[3]-box[1]) + float64(crop.Dx()*crop.Dy()) - shared)
}
