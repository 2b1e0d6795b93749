package ops

import (
	"image"

	"github.com/stoker-ml/stoker/internal/codec"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[decodeImage](Spec{
		Name:  "decode_image",
		Doc:   "Decodes JPEG, PNG, WebP, GIF, BMP or TIFF, chosen by the leading bytes. Only the part that later steps use is decoded.",
		Takes: []Kind{tensor.BytesKind}, In: "data", Out: "image",
	})
}

type decodeImage struct {
	Mode     string       `param:"mode" default:"rgb" enum:"rgb,gray" doc:"three channels or one"`
	Orient   bool         `param:"orient" default:"true" doc:"turn the image upright by its EXIF orientation"`
	DType    tensor.DType `param:"dtype" default:"uint8" enum:"uint8,uint16" doc:"uint16 keeps 16-bit files exact, and can be cropped and flipped"`
	ReduceTo int          `param:"reduce_to" min:"1" doc:"decode a JPEG at 1/2, 1/4 or 1/8 size while its shorter side stays at least this; faster, but it changes pixels"`
}

func (o *decodeImage) Check() error {
	if o.Mode == "gray" && o.DType == tensor.Uint16 {
		return &Mistake{Param: "dtype", Message: "uint16 needs mode: rgb", Suggestion: "a gray file then gives three equal channels"}
	}
	return nil
}

func (o *decodeImage) Infer(Field) (Field, error) {
	channels := o.mode().Channels() / o.DType.Size()
	return Field{Kind: tensor.ImageKind, DType: o.DType, Shape: tensor.Shape{tensor.Varies, tensor.Varies, channels}}, nil
}

func (o *decodeImage) Open(decoder *codec.Decoder, data []byte) (image.Point, error) {
	size, err := decoder.Open(data, o.mode(), o.Orient)
	if err == nil && o.ReduceTo > 0 {
		for _, factor := range [...]int{8, 4, 2} {
			if min(size.X, size.Y)/factor >= o.ReduceTo {
				return decoder.Reduce(factor), nil
			}
		}
	}
	return size, err
}

func (o *decodeImage) mode() codec.Mode {
	switch {
	case o.DType == tensor.Uint16:
		return codec.RGB16
	case o.Mode == "gray":
		return codec.Gray
	}
	return codec.RGB
}
