package ops

import (
	"github.com/stoker-ml/stoker/internal/audio"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[decodeAudio](Spec{
		Name:  "decode_audio",
		Doc:   "Decodes WAV or FLAC, chosen by the leading bytes, to float32 at the file's own sample rate. Integer samples are scaled to the range -1 to 1.",
		Takes: []Kind{tensor.BytesKind}, In: "data", Out: "audio",
	})
}

type decodeAudio struct {
	Mono bool `param:"mono" default:"true" doc:"give the mean of the channels, as [time]; false gives [channels, time]"`
}

func (o *decodeAudio) Infer(Field) (Field, error) {
	shape := tensor.Shape{tensor.Varies, tensor.Varies}
	if o.Mono {
		shape = shape[1:]
	}
	return Field{Kind: tensor.AudioKind, DType: tensor.Float32, Shape: shape}, nil
}

func (o *decodeAudio) Apply(in, out *Array, _ *Random) error {
	return audio.Decode(in.Data, o.Mono, out)
}
