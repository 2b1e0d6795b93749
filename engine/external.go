package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/stoker-ml/stoker/executor"
	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/tensor"
	"github.com/stoker-ml/stoker/ops"
)

// Samples is the caller's own dataset. Many workers call it at once.
// If it also has a method Key(index int) string, that names the samples; otherwise their numbers do.
type Samples interface {
	Len() int
	// Field returns one of the fields that the source declares: []byte, string, int, int64, float32, bool,
	// a slice of one of the last three, or a Tensor. An error makes it a bad sample, unless it is an *Error.
	Field(index int, name string) (any, error)
}

// From reads the caller's samples in place of the pipeline's source, whose fields and sampling keys still apply.
func From(samples Samples) Option {
	return func(s *setup) error {
		s.openDataset = func(context.Context) (contract.Dataset, error) {
			if samples == nil || samples.Len() < 1 {
				return nil, fault.Errorf(SourceUnavailable, "engine.From was given no samples")
			}
			return external{samples, s.plan.Source.Fields()}, nil
		}
		return nil
	}
}

// external makes a dataset of the caller's samples.
type external struct {
	Samples
	fields []contract.NamedField
}

func (external) Classes() []string { return nil }
func (external) Cost(int) int64    { return 0 }
func (external) Location() string  { return "" }
func (external) Memory() int64     { return 0 }

func (e external) Key(index int) string {
	if keyed, hasKeys := e.Samples.(interface{ Key(int) string }); hasKeys {
		return keyed.Key(index)
	}
	return strconv.Itoa(index)
}

// Label is 0 where there is none to be had. Reading the field reports why.
func (e external) Label(index int) int {
	for i, field := range e.fields {
		var label ops.Array
		if field.IsLabel() && e.Read(index, i, &label) == nil {
			return int(ops.Elements[int64](&label)[0])
		}
	}
	return 0
}

func (e external) Read(index, field int, into *ops.Array) error {
	declared := e.fields[field]
	value, err := e.Field(index, declared.Name)
	if errors.As(err, new(*Error)) || errors.Is(err, executor.ErrEnd) {
		return err
	} else if err != nil {
		return fault.Unreadable.Errorf("%v", err)
	}
	given := asArray(value)
	if !fits(given, declared.Field) {
		return fault.Errorf(InvalidPipeline, "the field %q of sample %q is %s, but the source declares %s", declared.Name, e.Key(index), describe(value), declared.Field)
	}
	into.Set(&given)
	return nil
}

func fits(given ops.Array, declared tensor.Field) bool {
	if declared.DType == "" { // bytes or text
		declared.DType, declared.Shape = tensor.Uint8, tensor.Shape{tensor.Varies}
	}
	return given.DType == declared.DType && declared.Shape.Admits(given.Shape) &&
		!slices.ContainsFunc(given.Shape, func(length int) bool { return length < 0 }) &&
		len(given.Data) == given.Shape.Elements()*given.DType.Size()
}

func describe(value any) string {
	given := asArray(value)
	switch _, isTensor := value.(Tensor); {
	case value == nil:
		return "missing"
	case isTensor:
		return fmt.Sprintf("a Tensor of %s %v with %d bytes of Data", given.DType, given.Shape, len(given.Data))
	case given.DType == "":
		return fmt.Sprintf("of type %T (not one that engine.Samples lists)", value)
	}
	return fmt.Sprintf("of type %T and shape %v", value, given.Shape)
}

// asArray has no DType for a value of a type that fields cannot have.
func asArray(value any) ops.Array {
	switch v := value.(type) {
	case Tensor:
		return ops.Array{DType: v.DType, Shape: v.Shape, Data: v.Data}
	case string:
		return vector([]byte(v))
	case []byte:
		return vector(v)
	case []int64:
		return vector(v)
	case []float32:
		return vector(v)
	case []bool:
		return vector(v)
	case int:
		return scalar(int64(v))
	case int64:
		return scalar(v)
	case float32:
		return scalar(v)
	case bool:
		return scalar(v)
	}
	return ops.Array{}
}

func vector[T tensor.Element](elements []T) ops.Array {
	return ops.Array{DType: DType(fmt.Sprintf("%T", *new(T))), Shape: tensor.Shape{len(elements)}, Data: tensor.Bytes(elements)}
}

func scalar[T tensor.Element](element T) ops.Array {
	array := vector([]T{element})
	array.Shape = nil
	return array
}
