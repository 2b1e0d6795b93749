package ops

func init() {
	Register[autoAugment](Spec{
		Name:  "auto_augment",
		Doc:   "Applies a pair of transformations, picked at random from those that AutoAugment learnt on a dataset.",
		Takes: photographs, Geometric: true, Random: true,
	})
}

type autoAugment struct {
	LearntOn string `param:"policy" default:"imagenet" enum:"imagenet,cifar10,svhn" doc:"the dataset that the pairs were learnt on"`
	policyParams
}

func (o *autoAugment) Describe(img *Image, random *Random) error {
	const bins = 10
	pairs := learntPairs[o.LearntOn]
	for _, step := range &pairs[random.IntN(len(pairs))] {
		if random.Float() < step.p {
			o.apply(img, step.change, usualMagnitudes.amount(step.change, magnitude{step.bin, bins}, img.Size(), random), random)
		}
	}
	return nil
}

type learntStep struct {
	change transformation
	p      float64
	bin    int
}

// learntPairs are the policies of Cubuk et al., "AutoAugment: Learning Augmentation Strategies from Data".
var learntPairs = map[string][][2]learntStep{
	"imagenet": {
		{{doPosterize, 0.4, 8}, {doRotate, 0.6, 9}},
		{{doSolarize, 0.6, 5}, {doAutocontrast, 0.6, 0}},
		{{doEqualize, 0.8, 0}, {doEqualize, 0.6, 0}},
		{{doPosterize, 0.6, 7}, {doPosterize, 0.6, 6}},
		{{doEqualize, 0.4, 0}, {doSolarize, 0.2, 4}},
		{{doEqualize, 0.4, 0}, {doRotate, 0.8, 8}},
		{{doSolarize, 0.6, 3}, {doEqualize, 0.6, 0}},
		{{doPosterize, 0.8, 5}, {doEqualize, 1, 0}},
		{{doRotate, 0.2, 3}, {doSolarize, 0.6, 8}},
		{{doEqualize, 0.6, 0}, {doPosterize, 0.4, 6}},
		{{doRotate, 0.8, 8}, {doSaturation, 0.4, 0}},
		{{doRotate, 0.4, 9}, {doEqualize, 0.6, 0}},
		{{doEqualize, 0, 0}, {doEqualize, 0.8, 0}},
		{{doInvert, 0.6, 0}, {doEqualize, 1, 0}},
		{{doSaturation, 0.6, 4}, {doContrast, 1, 8}},
		{{doRotate, 0.8, 8}, {doSaturation, 1, 2}},
		{{doSaturation, 0.8, 8}, {doSolarize, 0.8, 7}},
		{{doSharpness, 0.4, 7}, {doInvert, 0.6, 0}},
		{{doShearX, 0.6, 5}, {doEqualize, 1, 0}},
		{{doSaturation, 0.4, 0}, {doEqualize, 0.6, 0}},
		{{doEqualize, 0.4, 0}, {doSolarize, 0.2, 4}},
		{{doSolarize, 0.6, 5}, {doAutocontrast, 0.6, 0}},
		{{doInvert, 0.6, 0}, {doEqualize, 1, 0}},
		{{doSaturation, 0.6, 4}, {doContrast, 1, 8}},
		{{doEqualize, 0.8, 0}, {doEqualize, 0.6, 0}},
	},
	"cifar10": {
		{{doInvert, 0.1, 0}, {doContrast, 0.2, 6}},
		{{doRotate, 0.7, 2}, {doTranslateX, 0.3, 9}},
		{{doSharpness, 0.8, 1}, {doSharpness, 0.9, 3}},
		{{doShearY, 0.5, 8}, {doTranslateY, 0.7, 9}},
		{{doAutocontrast, 0.5, 0}, {doEqualize, 0.9, 0}},
		{{doShearY, 0.2, 7}, {doPosterize, 0.3, 7}},
		{{doSaturation, 0.4, 3}, {doBrightness, 0.6, 7}},
		{{doSharpness, 0.3, 9}, {doBrightness, 0.7, 9}},
		{{doEqualize, 0.6, 0}, {doEqualize, 0.5, 0}},
		{{doContrast, 0.6, 7}, {doSharpness, 0.6, 5}},
		{{doSaturation, 0.7, 7}, {doTranslateX, 0.5, 8}},
		{{doEqualize, 0.3, 0}, {doAutocontrast, 0.4, 0}},
		{{doTranslateY, 0.4, 3}, {doSharpness, 0.2, 6}},
		{{doBrightness, 0.9, 6}, {doSaturation, 0.2, 8}},
		{{doSolarize, 0.5, 2}, {doInvert, 0, 0}},
		{{doEqualize, 0.2, 0}, {doAutocontrast, 0.6, 0}},
		{{doEqualize, 0.2, 0}, {doEqualize, 0.6, 0}},
		{{doSaturation, 0.9, 9}, {doEqualize, 0.6, 0}},
		{{doAutocontrast, 0.8, 0}, {doSolarize, 0.2, 8}},
		{{doBrightness, 0.1, 3}, {doSaturation, 0.7, 0}},
		{{doSolarize, 0.4, 5}, {doAutocontrast, 0.9, 0}},
		{{doTranslateY, 0.9, 9}, {doTranslateY, 0.7, 9}},
		{{doAutocontrast, 0.9, 0}, {doSolarize, 0.8, 3}},
		{{doEqualize, 0.8, 0}, {doInvert, 0.1, 0}},
		{{doTranslateY, 0.7, 9}, {doAutocontrast, 0.9, 0}},
	},
	"svhn": {
		{{doShearX, 0.9, 4}, {doInvert, 0.2, 0}},
		{{doShearY, 0.9, 8}, {doInvert, 0.7, 0}},
		{{doEqualize, 0.6, 0}, {doSolarize, 0.6, 6}},
		{{doInvert, 0.9, 0}, {doEqualize, 0.6, 0}},
		{{doEqualize, 0.6, 0}, {doRotate, 0.9, 3}},
		{{doShearX, 0.9, 4}, {doAutocontrast, 0.8, 0}},
		{{doShearY, 0.9, 8}, {doInvert, 0.4, 0}},
		{{doShearY, 0.9, 5}, {doSolarize, 0.2, 6}},
		{{doInvert, 0.9, 0}, {doAutocontrast, 0.8, 0}},
		{{doEqualize, 0.6, 0}, {doRotate, 0.9, 3}},
		{{doShearX, 0.9, 4}, {doSolarize, 0.3, 3}},
		{{doShearY, 0.8, 8}, {doInvert, 0.7, 0}},
		{{doEqualize, 0.9, 0}, {doTranslateY, 0.6, 6}},
		{{doInvert, 0.9, 0}, {doEqualize, 0.6, 0}},
		{{doContrast, 0.3, 3}, {doRotate, 0.8, 4}},
		{{doInvert, 0.8, 0}, {doTranslateY, 0, 2}},
		{{doShearY, 0.7, 6}, {doSolarize, 0.4, 8}},
		{{doInvert, 0.6, 0}, {doRotate, 0.8, 4}},
		{{doShearY, 0.3, 7}, {doTranslateX, 0.9, 3}},
		{{doShearX, 0.1, 6}, {doInvert, 0.6, 0}},
		{{doSolarize, 0.7, 2}, {doTranslateY, 0.6, 7}},
		{{doShearY, 0.8, 4}, {doInvert, 0.8, 0}},
		{{doShearX, 0.7, 9}, {doTranslateY, 0.8, 3}},
		{{doShearY, 0.8, 5}, {doAutocontrast, 0.7, 0}},
		{{doShearX, 0.7, 2}, {doInvert, 0.1, 0}},
	},
}
