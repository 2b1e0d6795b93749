package container

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/npy"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// Field says where one field of each sample is stored, and what it becomes.
type Field struct {
	Name string
	// From lists members, features or columns, of which the first present is read.
	From []string
	Kind tensor.Kind
	// Key is the path to a value inside JSON.
	Key   string
	DType tensor.DType
	Shape []int
}

// value is a field as it is stored: bytes, or a list of numbers if it has a Type.
type value struct {
	npy.Type
	data []byte
}

var (
	int64s   = npy.Type{Kind: 'i', Size: 8}
	uint64s  = npy.Type{Kind: 'u', Size: 8}
	float32s = npy.Type{Kind: 'f', Size: 4}
	float64s = npy.Type{Kind: 'f', Size: 8}
)

// maxJSONDepth bounds the nesting of JSON arrays that become tensors.
const maxJSONDepth = 8

// missing is the error for a sample that has none of the field's sources.
func (f *Field) missing(noun string, present []string) error {
	return fault.Corrupt.Errorf("there is no %s %s, only %s", noun, strings.Join(f.From, " or "), listed(present))
}

func listed(names []string) string {
	const most = 40
	if len(names) > most {
		names = append(slices.Clone(names[:most]), "...")
	}
	return "[" + strings.Join(names, ", ") + "]"
}

// convert fills an array from a value, which may lie in the array's own memory.
func (f *Field) convert(v value, into *tensor.Array) (err error) {
	if f.Key != "" && v.Size == 0 {
		if v.data, err = f.lookUp(v.data); err != nil {
			return err
		}
	}
	if f.Kind != tensor.TensorKind {
		return f.convertBytes(v, into)
	}
	numbers, err := f.numbers(v)
	if err != nil {
		return err
	}
	shape, fits := f.fit(numbers.Shape)
	if !fits {
		return fault.Unsupported.Errorf("its shape is %v, but the pipeline declares %v", numbers.Shape, tensor.Shape(f.Shape))
	}
	converted, err := numbers.Append(nil, f.DType)
	into.Reset(f.DType, shape...)
	copy(into.Data, converted)
	return err
}

func (f *Field) convertBytes(v value, into *tensor.Array) error {
	switch {
	case v.Type == int64s && len(v.data) == v.Size && f.Kind == tensor.TextKind:
		into.Data = strconv.AppendInt(into.Data[:0], int64(binary.LittleEndian.Uint64(v.data)), 10)
	case v.Size != 0:
		return fault.Unsupported.Errorf("it holds numbers, not %s; give the field a dtype", f.Kind)
	default:
		into.Data = append(into.Data[:0], v.data...)
	}
	return nil
}

// lookUp returns the text of the string at the field's key, or the JSON of anything else.
func (f *Field) lookUp(document []byte) ([]byte, error) {
	if document = bytes.TrimPrefix(document, []byte("\ufeff")); !json.Valid(document) {
		return nil, fault.Corrupt.Errorf("it is not valid JSON")
	}
	switch found := gjson.GetBytes(document, f.Key); found.Type {
	case gjson.Null:
		return nil, fault.Corrupt.Errorf("the JSON has no value at %s; its keys are %.400s", f.Key, gjson.GetBytes(document, "@keys").Raw)
	case gjson.String:
		return []byte(found.Str), nil
	default:
		return []byte(found.Raw), nil
	}
}

// numbers understands bytes as an .npy file, as numbers in text, or else as the declared tensor's own memory.
func (f *Field) numbers(v value) (npy.Array, error) {
	if v.Size != 0 {
		return npy.Array{Type: v.Type, Shape: tensor.Shape{len(v.data) / v.Size}, Data: v.data}, nil
	}
	if npy.Is(v.data) {
		return npy.Parse(v.data)
	}
	raw := npy.Array{Type: npy.TypeOf(f.DType), Shape: f.Shape, Data: v.data}
	mayBeRaw := f.Key == "" && raw.Shape.Elements() > 1 && raw.Shape.Elements()*raw.Size == len(v.data)
	written, isText := parseNumbers(v.data)
	switch _, fits := f.fit(written.Shape); {
	case mayBeRaw && (!isText || !fits):
		return raw, nil
	case !isText:
		return written, fault.Corrupt.Errorf("%.40q is neither an .npy file nor numbers in equally long lists", v.data)
	}
	return written, nil
}

// fit returns the shape that stored numbers take. A flat list is folded into the declared shape.
func (f *Field) fit(stored tensor.Shape) (tensor.Shape, bool) {
	if declared := tensor.Shape(f.Shape); declared.Admits(stored) || len(stored) > 1 {
		return stored, declared.Admits(stored)
	}
	shape := tensor.Shape(slices.Clone(f.Shape))
	if free := slices.Index(shape, tensor.Varies); free >= 0 {
		shape[free] = 1
		shape[free] = stored.Elements() / max(shape.Elements(), 1)
	}
	return shape, shape.Elements() == stored.Elements()
}

// parseNumbers reads nested JSON arrays, or numbers between spaces.
func parseNumbers(text []byte) (array npy.Array, ok bool) {
	var words []string
	if text = bytes.TrimSpace(text); !bytes.HasPrefix(text, []byte("[")) {
		words = strings.Fields(string(text))
		array.Shape = tensor.Shape{len(words)}
	} else if words, array.Shape, ok = flatten(gjson.ParseBytes(text)); !ok || !json.Valid(text) {
		return array, false
	}
	array.Type, array.Data, ok = int64s, make([]byte, 8*len(words)), true
	for i, word := range words {
		whole, err := strconv.ParseInt(spelt(word), 10, 64)
		binary.LittleEndian.PutUint64(array.Data[8*i:], uint64(whole))
		ok = ok && err == nil
	}
	if ok {
		return array, true
	}
	array.Type = float64s
	for i, word := range words {
		number, err := strconv.ParseFloat(spelt(word), 64)
		if err != nil {
			return array, false
		}
		binary.LittleEndian.PutUint64(array.Data[8*i:], math.Float64bits(number))
	}
	return array, true
}

// spelt turns JSON's bools into numbers.
func spelt(word string) string {
	switch word {
	case "true":
		return "1"
	case "false":
		return "0"
	}
	return word
}

// flatten lists the leaves of nested arrays, and reports whether they form a tensor.
func flatten(root gjson.Result) (words []string, shape tensor.Shape, ok bool) {
	level := []gjson.Result{root}
	for len(level) > 0 && level[0].IsArray() && len(shape) < maxJSONDepth {
		var next []gjson.Result
		shape = append(shape, len(level[0].Array()))
		for _, list := range level {
			items := list.Array()
			if !list.IsArray() || len(items) != shape[len(shape)-1] {
				return nil, nil, false
			}
			next = append(next, items...)
		}
		level = next
	}
	for _, leaf := range level {
		words = append(words, leaf.Raw)
	}
	return words, shape, true
}
