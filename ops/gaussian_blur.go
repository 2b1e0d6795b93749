package ops

import "image"

func init() {
	Register[gaussianBlur](Spec{
		Name:  "gaussian_blur",
		Doc:   "Blurs with a Gaussian of random width, reflecting the image at its edges.",
		Takes: photographs, Random: true,
	})
}

type gaussianBlur struct {
	Kernel []int     `param:"kernel_size" required:"true" len:"1,2" min:"1" max:"255" doc:"the kernel's odd side, or [width, height] as in torchvision"`
	Sigma  []float64 `param:"sigma" default:"[0.1, 2]" len:"1,2" above:"0" max:"1000" doc:"the standard deviation in pixels, or its range"`
	recolours
}

func (o *gaussianBlur) kernel() image.Point { return image.Pt(o.Kernel[0], o.Kernel[len(o.Kernel)-1]) }

func (o *gaussianBlur) Check() error {
	if kernel := o.kernel(); kernel.X%2 == 0 || kernel.Y%2 == 0 {
		return &Mistake{Param: "kernel_size", Message: "kernel_size is even, so it has no centre", Suggestion: "give an odd size, about 6 times the largest sigma"}
	}
	return checkRange("sigma", o.Sigma)
}

func (o *gaussianBlur) Describe(img *Image, random *Random) error {
	sigma := random.Uniform(o.Sigma[0], o.Sigma[len(o.Sigma)-1])
	img.Blur(o.kernel(), sigma, sigma)
	return nil
}
