package ops

import (
	"image"
	"math"

	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[cutmix](Spec{
		Name:  "cutmix",
		Doc:   "Pastes a box of another image into each normalized image of a batch, and mixes their labels by area, with one draw for the batch.",
		Takes: []Kind{tensor.TensorKind}, In: "image", Random: true,
	})
}

type cutmix struct{ pairParams }

func (o *cutmix) Mix(rows int, size image.Point, random *Random) primitive.Mix {
	side := math.Sqrt(1 - random.Beta(o.Alpha))
	half := image.Pt(int(side*float64(size.X))/2, int(side*float64(size.Y))/2)
	centre := image.Pt(random.IntN(size.X), random.IntN(size.Y))
	box := image.Rectangle{Min: centre.Sub(half), Max: centre.Add(half)}.Intersect(image.Rectangle{Max: size})
	return primitive.Mix{Partners: o.partners(rows), Box: box, Weight: float32(1 - float64(box.Dx()*box.Dy())/float64(size.X*size.Y))}
}
