package ops

import "image"

func init() {
	Register[scaleJitter](Spec{
		Name:  "scale_jitter",
		Doc:   "Resizes to fit inside a size times a random scale, keeping the aspect ratio, as torchvision's ScaleJitter does.",
		Takes: pictures, Geometric: true, Random: true,
	})
}

type scaleJitter struct {
	Size  extent    `param:"target_size" required:"true" len:"1,2" min:"1" max:"16384" doc:"the side to fit at scale 1, or [height, width]"`
	Scale []float64 `param:"scale_range" default:"[0.1, 2]" len:"2" above:"0" max:"16" doc:"the range of the scale"`
	filterParams
}

func (o *scaleJitter) Check() error { return checkRange("scale_range", o.Scale) }

func (*scaleJitter) Infer(in Field) (Field, error) { return resized(in, anySize) }

func (o *scaleJitter) Describe(img *Image, random *Random) error {
	size := img.Size()
	scale := scaleToFit(size, o.Size.point()) * random.Uniform(o.Scale[0], o.Scale[1])
	// Rounding to float32 first keeps a side that should be whole from falling just short.
	scaled := func(side int) int { return max(int(float32(float64(side)*scale)), 1) }
	img.Resize(image.Pt(scaled(size.X), scaled(size.Y)), o.Filter)
	return nil
}
