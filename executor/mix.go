package executor

import (
	"image"
	"slices"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// batchKey keeps the random streams of batches apart from those of samples, whose indexes are not negative.
const batchKey = -1

// drawMixes runs the batch steps. It mixes the labels, and returns what the back end is to do to the images.
// Rows that are not valid take no part, so that padding never leaks into a sample.
func (d *draft) drawMixes(valid []bool, outputs []tensor.Tensor) [][]primitive.Mix {
	if len(d.Plan.BatchSteps) == 0 {
		return nil
	}
	var members []int
	for row, isValid := range valid {
		if isValid {
			members = append(members, row)
		}
	}
	mixes := make([][]primitive.Mix, len(outputs))
	var run func([]*plan.BatchStep)
	run = func(steps []*plan.BatchStep) {
		for _, step := range steps {
			random := d.draws.Fork(d.step.At.Epoch, batchKey, d.step.At.Offset, d.Schedule.Rank, step.Ordinal)
			if len(members) < 2 || random.Float() >= step.P {
				continue
			}
			if choice, chooses := step.Operator.(contract.Chooser); chooses {
				run(step.Choices[choice.Pick(&random)])
				continue
			}
			size, _ := imageSize(outputs[step.Image].Shape[1:], d.Plan.Outputs[step.Image].Store.Layout)
			mix := step.Operator.(contract.Mixer).Mix(len(members), size, &random)
			mix.Partners = spreadPartners(mix.Partners, members, len(valid))
			if mixes[step.Image] = append(mixes[step.Image], mix); step.Labels >= 0 {
				mixLabels(tensor.View[float32](outputs[step.Labels].Data), &mix)
			}
		}
	}
	run(d.Plan.BatchSteps)
	return mixes
}

// spreadPartners turns partners among members into partners among all rows.
func spreadPartners(partners, members []int, rows int) []int {
	all := make([]int, rows)
	for row := range all {
		all[row] = row
	}
	for i, row := range members {
		all[row] = members[partners[i]]
	}
	return all
}

func mixLabels(labels []float32, mix *primitive.Mix) {
	before, classes := slices.Clone(labels), len(labels)/len(mix.Partners)
	for row, partner := range mix.Partners {
		for class := 0; class < classes && partner != row; class++ {
			// The conversions forbid a fused multiply-add.
			labels[row*classes+class] = float32(before[row*classes+class]*mix.Weight) + float32(before[partner*classes+class]*(1-mix.Weight))
		}
	}
}

func imageSize(shape tensor.Shape, layout primitive.Layout) (size image.Point, channels int) {
	if layout == primitive.CHW {
		return image.Pt(shape[2], shape[1]), shape[0]
	}
	return image.Pt(shape[1], shape[0]), shape[2]
}
