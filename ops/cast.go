package ops

import (
	"github.com/stoker-ml/stoker/internal/npy"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[cast](Spec{
		Name:  "cast",
		Doc:   "Converts an array's elements. Floats are rounded, but a number that an integer or a bool cannot hold exactly is a bad sample.",
		Takes: arrays,
	})
}

type cast struct {
	DType tensor.DType `param:"dtype" required:"true" enum:"bool,uint8,uint16,uint32,int8,int16,int32,int64,float16,bfloat16,float32,float64" doc:"the new element type"`
}

func (o *cast) Infer(in Field) (Field, error) { return asTensor(in, o.DType), nil }

func (o *cast) Apply(in, out *Array, _ *Random) error { return castArray(in, out, o.DType) }

func castArray(in, out *Array, dtype tensor.DType) error {
	out.Reset(dtype, in.Shape...)
	out.Rate = in.Rate
	_, err := npy.Array{Type: npy.TypeOf(in.DType), Data: in.Data}.Append(out.Data[:0], dtype)
	return err
}
