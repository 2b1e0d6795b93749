// Package npz writes NumPy's .npz archives, in a form that loads without pickle.
package npz

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/stoker-ml/stoker/internal/tensor"
)

// Array is one member of an archive.
type Array struct {
	name, descr string
	shape       tensor.Shape
	data        []byte
}

var descrs = map[tensor.DType]string{
	tensor.Bool: "|b1", tensor.Uint8: "|u1", tensor.Uint16: "<u2", tensor.Uint32: "<u4",
	tensor.Int8: "|i1", tensor.Int16: "<i2", tensor.Int32: "<i4", tensor.Int64: "<i8",
	tensor.Float16: "<f2", tensor.Float32: "<f4", tensor.Float64: "<f8",
}

// Numbers is a host tensor. NumPy has no bfloat16, so that becomes float32, which holds it exactly.
func Numbers(name string, t tensor.Tensor) Array {
	if t.DType == tensor.BFloat16 {
		wide := make([]uint32, t.Shape.Elements())
		for i, bits := range tensor.View[uint16](t.Data) {
			wide[i] = uint32(bits) << 16
		}
		t.DType, t.Data = tensor.Float32, tensor.Bytes(wide)
	}
	return Array{name, descrs[t.DType], t.Shape, t.Data}
}

// Strings is an array of text. Bytes that are not UTF-8 become lone surrogates, as Python spells file names.
func Strings(name string, texts []string) Array {
	width := 1
	for _, text := range texts {
		width = max(width, utf8.RuneCountInString(text))
	}
	characters := make([]int32, len(texts)*width)
	for i, text := range texts {
		for at := i * width; text != ""; at++ {
			character, size := utf8.DecodeRuneInString(text)
			if character == utf8.RuneError && size == 1 {
				character = 0xdc00 + rune(text[0])
			}
			characters[at], text = character, text[size:]
		}
	}
	return Array{name, fmt.Sprintf("<U%d", width), tensor.Shape{len(texts)}, tensor.Bytes(characters)}
}

// Write writes an uncompressed archive with a comment. The same arrays always give the same bytes.
func Write(out io.Writer, comment string, arrays []Array) error {
	archive := zip.NewWriter(out)
	for _, array := range arrays {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: array.name + ".npy", Method: zip.Store})
		if err != nil {
			return err
		}
		for _, part := range [][]byte{array.header(), array.data} {
			if _, err := member.Write(part); err != nil {
				return err
			}
		}
	}
	if err := archive.SetComment(comment); err != nil {
		return err
	}
	return archive.Close()
}

// header is that of the .npy format's version 1.0.
func (a Array) header() []byte {
	const magic, alignment = "\x93NUMPY\x01\x00", 64
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s,), }", a.descr, strings.Trim(a.shape.String(), "[]"))
	text += strings.Repeat(" ", alignment-1-(len(magic)+2+len(text))%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(text))), text...)
}

// Comment reads an archive's comment.
func Comment(path string) (string, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return "", err
	}
	return archive.Comment, archive.Close()
}
