package ops

import "fmt"

func init() {
	Register[randAugment](Spec{
		Name:  "rand_augment",
		Doc:   "Applies a few transformations picked at random, as torchvision's RandAugment does, or as timm's.",
		Takes: photographs, Geometric: true, Random: true,
	})
}

type randAugment struct {
	Count     int    `param:"num_ops" default:"2" min:"0" max:"99" doc:"the number of transformations"`
	Magnitude int    `param:"magnitude" default:"9" min:"0" doc:"their strength, as a bin counted from 0"`
	Bins      int    `param:"num_magnitude_bins" default:"31" min:"2" max:"1000" doc:"the number of bins"`
	Timm      string `param:"timm" doc:"one of timm's strings, such as rand-m9-mstd0.5-inc1, in place of the three above; its magnitudes run to 10, and each transformation applies half the time"`
	policyParams

	timm *timmPolicy
}

func (o *randAugment) Check() (err error) {
	if o.Timm == "" {
		if o.Magnitude >= o.Bins {
			return &Mistake{Param: "magnitude", Message: fmt.Sprintf("there is no bin %d among %d", o.Magnitude, o.Bins), Suggestion: fmt.Sprintf("give at most %d", o.Bins-1)}
		}
		return nil
	}
	if o.Count != 2 || o.Magnitude != 9 || o.Bins != 31 {
		return &Mistake{Param: "timm", Message: "timm's string replaces num_ops, magnitude and num_magnitude_bins", Suggestion: "remove them, and write -nN and -mN in the string"}
	}
	o.timm, err = parseTimm(o.Timm, o.policyParams)
	return err
}

func (o *randAugment) Describe(img *Image, random *Random) error {
	if o.timm != nil {
		o.timm.describe(img, random)
		return nil
	}
	for range o.Count {
		change := torchvisionChoices[random.IntN(len(torchvisionChoices))]
		o.apply(img, change, usualMagnitudes.amount(change, magnitude{o.Magnitude, o.Bins}, img.Size(), random), random)
	}
	return nil
}
