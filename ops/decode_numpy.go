package ops

import (
	"errors"
	"fmt"
	"strings"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/npy"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[decodeNumpy](Spec{
		Name:  "decode_numpy",
		Doc:   "Turns the bytes of an .npy file, such as a manifest names, into a tensor.",
		Takes: []Kind{tensor.BytesKind}, In: "data",
	})
}

type decodeNumpy struct{ declaration }

func (o *decodeNumpy) Infer(Field) (Field, error) { return o.field(), nil }

func (o *decodeNumpy) Apply(in, out *Array, _ *Random) error {
	stored, err := npy.Parse(in.Data)
	if err != nil {
		return err
	}
	return o.convert(stored, out)
}

// declaration is the parameters that say what an .npy file becomes.
type declaration struct {
	DType tensor.DType `param:"dtype" enum:"bool,uint8,uint16,uint32,int8,int16,int32,int64,float16,bfloat16,float32,float64" doc:"the tensor's type, to which the stored numbers are converted"`
	Shape []int        `param:"shape" min:"-1" max:"1073741824" doc:"the tensor's shape, with -1 for a length that varies; by default one number"`
}

// Check requires a dtype, since any default would round somebody's numbers unasked.
func (d *declaration) Check() error {
	switch {
	case d.DType == "":
		return &Mistake{Message: "an array needs a dtype", Suggestion: "add, for example, dtype: float32, shape: [3, -1]"}
	case isTooLarge(d.Shape):
		return &Mistake{Param: "shape", Message: fmt.Sprintf("the shape is %v, and the limit is %d elements", d.Shape, maxElements)}
	}
	return nil
}

func (d *declaration) field() Field {
	return Field{Kind: tensor.TensorKind, DType: d.DType, Shape: append(tensor.Shape{}, d.Shape...)}
}

// fit returns the shape that a stored one takes. One number may be stored with any number of axes.
func (d *declaration) fit(stored npy.Type, shape tensor.Shape) (tensor.Shape, error) {
	switch declared := tensor.Shape(d.Shape); {
	case len(declared) == 0 && shape.Elements() == 1:
		return nil, nil
	case isTooLarge(shape):
		return nil, fault.OverLimit.Errorf("a sample is %v, and the limit is %d elements", shape, maxElements)
	case !declared.Admits(shape):
		return nil, fault.Unsupported.Errorf("a sample is %s %v, but the pipeline declares %s %s; write shape: %v, with -1 for a length that varies",
			stored.Name(), shape, d.DType, strings.ReplaceAll(declared.String(), "?", "-1"), shape)
	}
	return shape, nil
}

// explainConversion adds to a bad sample's error what was being converted.
func explainConversion(err error, stored npy.Type, shape tensor.Shape) error {
	if bad, isBad := errors.AsType[*fault.SampleError](err); isBad {
		return bad.Class.Errorf("a sample is %s %v, and %s; declare a dtype that can", stored.Name(), shape, bad.Detail)
	}
	return err
}

func (d *declaration) convert(stored npy.Array, out *Array) error {
	shape, err := d.fit(stored.Type, stored.Shape)
	if err != nil {
		return err
	}
	out.Reset(d.DType, shape...)
	_, err = stored.Append(out.Data[:0], d.DType)
	return explainConversion(err, stored.Type, stored.Shape)
}
