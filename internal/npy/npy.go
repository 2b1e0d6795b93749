// Package npy reads NumPy's .npy files, and converts numbers of any NumPy type to a tensor's.
package npy

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"strconv"
	"strings"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/tensor"
)

const (
	magic         = "\x93NUMPY"
	maxDimensions = 64 // as in NumPy
	maxHeader     = 1 << 16
	lengthAt      = len(magic) + 2
	// HeadSize is as much of a file as ParseHeader may need.
	HeadSize = lengthAt + 4 + maxHeader
)

// Type is how one number is stored.
type Type struct {
	// Kind is NumPy's letter: b for bool, i and u for integers, or f for floating point.
	Kind      byte
	Size      int
	BigEndian bool
}

// brainFloat is the Kind of bfloat16, which NumPy lacks.
const brainFloat = 'B'

// TypeOf is how a tensor stores its elements.
func TypeOf(dtype tensor.DType) Type {
	if dtype == tensor.BFloat16 {
		return Type{Kind: brainFloat, Size: 2}
	}
	return Type{Kind: dtype[0], Size: dtype.Size()}
}

// Name is NumPy's name for the type, whatever its byte order.
func (t Type) Name() string {
	if t.Kind == 'b' {
		return "bool"
	}
	return map[byte]string{'i': "int", 'u': "uint", 'f': "float", brainFloat: "bfloat"}[t.Kind] + strconv.Itoa(8*t.Size)
}

// Array is numbers as they are stored.
type Array struct {
	Type
	Shape tensor.Shape
	// Fortran is true if the first index varies fastest.
	Fortran bool
	Data    []byte
}

// The header is a Python dictionary with these three keys.
var (
	descrKey   = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|\[)`)
	fortranKey = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeKey   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
	numeric    = regexp.MustCompile(`^[<>|=]?(b1|[iu][1248]|f[248])$`)
)

// Is reports whether data begins like an .npy file.
func Is(data []byte) bool { return bytes.HasPrefix(data, []byte(magic)) }

// Parse reads a file of version 1, 2 or 3. The array shares the file's memory. Errors are those of a bad sample.
func Parse(file []byte) (Array, error) {
	array, start, err := ParseHeader(file, len(file))
	if err == nil {
		array.Data = file[start:][:array.Shape.Elements()*array.Size]
	}
	return array, err
}

// ParseHeader is Parse for the first HeadSize bytes of a file. In place of Data it gives where that starts.
func ParseHeader(head []byte, fileSize int) (array Array, start int, err error) {
	header, start, err := split(head, fileSize)
	if err != nil {
		return array, 0, err
	}
	descr, fortran, shape := descrKey.FindSubmatch(header), fortranKey.FindSubmatch(header), shapeKey.FindSubmatch(header)
	if descr == nil || fortran == nil || shape == nil {
		return array, 0, fault.Corrupt.Errorf("the .npy header lacks descr, fortran_order or shape")
	}
	if array.Type, err = parseType(string(descr[1])); err != nil {
		return array, 0, err
	}
	if array.Shape, err = parseShape(string(shape[1])); err != nil {
		return array, 0, err
	}
	size := float64(array.Size) // which cannot wrap around
	for _, length := range array.Shape {
		size *= float64(length)
	}
	if fits := size <= float64(fileSize-start); !fits {
		return array, 0, fault.Corrupt.Errorf("the .npy header claims %v numbers of %d bytes, but only %d bytes follow", array.Shape, array.Size, fileSize-start)
	}
	array.Fortran = string(fortran[1]) == "True"
	return array, start, nil
}

func split(head []byte, fileSize int) (header []byte, end int, err error) {
	if !Is(head) || len(head) < lengthAt+4 {
		return nil, 0, fault.Corrupt.Errorf("this is not an .npy file, or it is cut short")
	}
	start, length := lengthAt+4, int(binary.LittleEndian.Uint32(head[lengthAt:]))
	switch version := head[len(magic)]; version {
	case 1:
		start, length = lengthAt+2, int(binary.LittleEndian.Uint16(head[lengthAt:]))
	case 2, 3:
	default:
		return nil, 0, fault.Unsupported.Errorf("the .npy file has version %d", version)
	}
	if length > fileSize-start {
		return nil, 0, fault.Corrupt.Errorf("the .npy header claims %d bytes, but only %d follow", length, fileSize-start)
	}
	if length > maxHeader {
		return nil, 0, fault.OverLimit.Errorf("the .npy header has %d bytes, and the limit is %d", length, maxHeader)
	}
	return head[start:][:length], start + length, nil
}

func parseType(descr string) (Type, error) {
	match := numeric.FindStringSubmatch(descr)
	switch {
	case match != nil:
		return Type{Kind: match[1][0], Size: int(match[1][1] - '0'), BigEndian: descr[0] == '>'}, nil
	case descr == "":
		return Type{}, fault.Unsupported.Errorf("the .npy file holds records, not plain numbers")
	case strings.Contains(descr, "O"):
		return Type{}, fault.Unsupported.Errorf("the .npy file holds pickled objects, which are never loaded")
	}
	return Type{}, fault.Unsupported.Errorf("the .npy file holds %.20q, not integers, floats or bools", descr)
}

func parseShape(text string) (tensor.Shape, error) {
	shape := tensor.Shape{}
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' }) {
		length, err := strconv.ParseUint(strings.TrimSuffix(word, "L"), 10, 62) // Python 2 wrote 3L
		if err != nil || len(shape) == maxDimensions {
			return nil, fault.Corrupt.Errorf("the .npy header has the shape (%.80s)", text)
		}
		shape = append(shape, int(length))
	}
	return shape, nil
}
