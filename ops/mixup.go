package ops

import (
	"image"

	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[mixup](Spec{
		Name:  "mixup",
		Doc:   "Blends each normalized image of a batch with another, and their labels likewise, with one draw for the batch.",
		Takes: []Kind{tensor.TensorKind}, In: "image", Random: true,
	})
}

type mixup struct{ pairParams }

func (o *mixup) Mix(rows int, _ image.Point, random *Random) primitive.Mix {
	return primitive.Mix{Partners: o.partners(rows), Blends: true, Weight: float32(random.Beta(o.Alpha))}
}

// pairParams is the parameters of every step that mixes a batch.
type pairParams struct {
	Alpha      float64 `param:"alpha" default:"1" min:"0.001" max:"1000" doc:"the shape of the beta distribution that gives an image's own share; a small one mixes little"`
	LabelField string  `param:"labels" default:"label" doc:"the field of soft labels, as one_hot makes them"`
	Pairing    string  `param:"pairing" default:"roll" enum:"roll,flip" doc:"roll pairs each row with the one before, as torchvision does, and flip the first with the last, as timm does"`
}

func (*pairParams) Infer(in Field) (Field, error) { return in, nil }

func (p *pairParams) Labels() string { return p.LabelField }

func (p *pairParams) partners(rows int) []int {
	partners := make([]int, rows)
	for row := range partners {
		if partners[row] = (row + rows - 1) % rows; p.Pairing == "flip" {
			partners[row] = rows - 1 - row
		}
	}
	return partners
}
