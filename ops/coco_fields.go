package ops

import (
	"cmp"
	"slices"

	"github.com/stoker-ml/stoker/internal/coco"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/tensor"
)

const (
	// unusedClass names a label that lies in a gap between ids, as in torchvision's lists.
	unusedClass = "N/A"
	// maxNamedLabel keeps sparse ids from making a huge list of names.
	maxNamedLabel = 1 << 20
	// maxMaskBytes bounds the masks of one image.
	maxMaskBytes = 2 << 30
)

// cocoFields turns an index into arrays.
type cocoFields struct {
	*coco.Index
	name string
	// labels has each category's, and ascends.
	labels []int64
}

func (c *cocoFields) classNames() []string {
	if len(c.labels) == 0 || c.labels[0] < 0 || slices.Max(c.labels) > maxNamedLabel {
		return nil
	}
	names := slices.Repeat([]string{unusedClass}, int(slices.Max(c.labels))+1)
	for place, category := range c.Categories {
		names[c.labels[place]] = category.Name
	}
	return names
}

// rarestLabels gives an image the class of its rarest object, so that balancing favours it for that one. With no objects it has -1.
func (c *cocoFields) rarestLabels() func(int) int {
	counts := make([]int, len(c.labels))
	for _, img := range c.Images {
		for _, object := range img.Objects {
			counts[object.Category]++
		}
	}
	return func(index int) int {
		objects := c.Images[index].Objects
		if len(objects) == 0 {
			return -1
		}
		rarest := slices.MinFunc(objects, func(a, b coco.Object) int { return cmp.Compare(counts[a.Category], counts[b.Category]) })
		return int(c.labels[rarest.Category])
	}
}

func (c *cocoFields) readBoxes(index int, into *Array) error {
	img := &c.Images[index]
	into.Reset(tensor.Float32, len(img.Objects), 4)
	into.Canvas = img.Size
	for row, object := range img.Objects {
		copy(Elements[float32](into)[4*row:], object.Box[:])
	}
	return nil
}

func (c *cocoFields) readLabels(index int, into *Array) error {
	objects := c.Images[index].Objects
	into.Reset(tensor.Int64, len(objects))
	for row, object := range objects {
		Elements[int64](into)[row] = c.labels[object.Category]
	}
	return nil
}

func (c *cocoFields) readCrowds(index int, into *Array) error {
	objects := c.Images[index].Objects
	into.Reset(tensor.Bool, len(objects))
	for row, object := range objects {
		Elements[bool](into)[row] = object.Crowd
	}
	return nil
}

func (c *cocoFields) readMasks(index int, into *Array) error {
	img := &c.Images[index]
	area := img.Size.X * img.Size.Y
	if area == 0 {
		return fault.Unsupported.Errorf("masks need the image's width and height, which %s does not give", c.name)
	}
	if max(len(img.Objects), 1) > maxMaskBytes/area {
		return fault.OverLimit.Errorf("%d masks of %dx%d are more than the limit of %d bytes", len(img.Objects), img.Size.Y, img.Size.X, int64(maxMaskBytes))
	}
	into.Reset(tensor.Uint8, len(img.Objects), img.Size.Y, img.Size.X)
	clear(into.Data)
	for row, object := range img.Objects {
		if err := c.Draw(into.Data[row*area:][:area], img.Size, object); err != nil {
			return fault.Corrupt.Errorf("the %s at x=%g, y=%g %v", c.Categories[object.Category].Name, object.Box[0], object.Box[1], err)
		}
	}
	return nil
}

func (c *cocoFields) readKeypoints(index int, into *Array) error {
	if c.Points == 0 {
		return fault.Errorf(fault.InvalidPipeline, "%s has no keypoints; COCO keeps them in its person_keypoints files", c.name)
	}
	img := &c.Images[index]
	into.Reset(tensor.Float32, len(img.Objects), c.Points, 3)
	into.Canvas, into.Mirror = img.Size, c.Mirror
	clear(into.Data)
	for row, object := range img.Objects {
		copy(Elements[float32](into)[3*c.Points*row:], c.Keypoints(object))
	}
	return nil
}

func (c *cocoFields) readID(index int, into *Array) error {
	id, isNumber := c.Images[index].ID.Number()
	if !isNumber {
		return fault.Errorf(fault.InvalidPipeline, "%s has the image id %q, which is no whole number; remove image_id from outputs, and use key", c.name, c.Images[index].ID)
	}
	return putInteger(into, id)
}
