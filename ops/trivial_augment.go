package ops

func init() {
	Register[trivialAugment](Spec{
		Name:  "trivial_augment",
		Doc:   "Applies one transformation picked at random, at a random strength, as torchvision's TrivialAugmentWide does.",
		Takes: photographs, Geometric: true, Random: true,
	})
}

type trivialAugment struct {
	Bins int `param:"num_magnitude_bins" default:"31" min:"2" max:"1000" doc:"the number of strengths to pick from"`
	policyParams
}

func (o *trivialAugment) Describe(img *Image, random *Random) error {
	change := torchvisionChoices[random.IntN(len(torchvisionChoices))]
	o.apply(img, change, wideMagnitudes.amount(change, magnitude{random.IntN(o.Bins), o.Bins}, img.Size(), random), random)
	return nil
}
