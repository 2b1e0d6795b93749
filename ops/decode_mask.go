package ops

import (
	"image"

	"github.com/stoker-ml/stoker/internal/codec"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[decodeMask](Spec{
		Name:  "decode_mask",
		Doc:   "Decodes a palette or gray image as labels, keeping its indices. A mask resizes by nearest and pads with 255.",
		Takes: []Kind{tensor.BytesKind}, In: "data", Out: "mask",
	})
}

type decodeMask struct {
	Orient bool   `param:"orient" default:"true" doc:"turn the mask upright by its own EXIF orientation"`
	Of     string `param:"of" doc:"the image that the mask belongs to, if there are several"`
}

func (o *decodeMask) Infer(Field) (Field, error) {
	return Field{Kind: tensor.MaskKind, DType: tensor.Uint8, Shape: tensor.Shape{tensor.Varies, tensor.Varies}, Of: o.Of}, nil
}

func (o *decodeMask) Open(decoder *codec.Decoder, data []byte) (image.Point, error) {
	return decoder.Open(data, codec.Indices, o.Orient)
}
