package ops

func init() {
	Register[gaussianNoise](Spec{
		Name:  "gaussian_noise",
		Doc:   "Adds Gaussian noise to each level, and clips the result.",
		Takes: photographs, Random: true,
	})
}

type gaussianNoise struct {
	Mean  float64 `param:"mean" default:"0" min:"-1" max:"1" doc:"the mean of the noise, on the scale of 0 to 1"`
	Sigma float64 `param:"sigma" default:"0.1" min:"0" max:"1" doc:"its standard deviation, on the same scale"`
	recolours
}

func (o *gaussianNoise) Describe(img *Image, random *Random) error {
	img.Noise(o.Mean, o.Sigma, random.Uint64())
	return nil
}
