package ops

import "github.com/stoker-ml/stoker/internal/tensor"

func init() {
	Register[imageSize](Spec{
		Name:  "image_size",
		Doc:   "Gives an image's [height, width] at this point. Straight after decoding, that is its original size.",
		Takes: pictures, Out: "size",
	})
}

type imageSize struct{}

func (*imageSize) Infer(Field) (Field, error) {
	return Field{Kind: tensor.TensorKind, DType: tensor.Int64, Shape: tensor.Shape{2}}, nil
}

func (*imageSize) Observe(img *Image, out *Array) {
	out.Reset(tensor.Int64, 2)
	lengths := Elements[int64](out)
	lengths[0], lengths[1] = int64(img.Size().Y), int64(img.Size().X)
}
