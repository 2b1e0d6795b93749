package npy

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/internal/tensor"
	"github.com/stoker-ml/stoker/internal/testenv"
)

func read(file []byte, dtype tensor.DType) (tensor.Shape, []byte, error) {
	array, err := Parse(file)
	if err != nil {
		return nil, nil, err
	}
	data, err := array.Append(nil, dtype)
	return array.Shape, data, err
}

func TestValuesAreNumPys(t *testing.T) {
	lines, err := testenv.Python(t, "testdata/reference.py", t.TempDir(), testenv.Corpus(t, "npy", "npyio")).Output()
	if err != nil || len(lines) == 0 {
		t.Fatal(err)
	}
	for line := range bytes.Lines(lines) {
		var want struct {
			File, Hex string
			DType     tensor.DType
			Shape     tensor.Shape
			Refused   bool
		}
		if err := json.Unmarshal(line, &want); err != nil {
			t.Fatal(err)
		}
		file, err := os.ReadFile(want.File)
		if err != nil {
			t.Fatal(err)
		}
		if shape, data, err := read(file, want.DType); (err != nil) != want.Refused ||
			err == nil && (!slices.Equal(shape, want.Shape) || hex.EncodeToString(data) != want.Hex) {
			t.Errorf("got %v %x (%v), want %+v", shape, data, err, want)
		}
		if _, _, err := read(file[:len(file)-1], want.DType); err == nil {
			t.Errorf("%s is read without its last byte", want.File)
		}
	}
}

func TestRefusals(t *testing.T) {
	file := func(descr, shape, data string) string {
		header := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': (%s), }\n", descr, shape)
		return magic + "\x01\x00" + string([]byte{byte(len(header)), 0}) + header + data
	}
	for content, phrase := range map[string]string{
		file("'|O'", "1,", "12345678"):               "pickled objects",
		file("[('a', '<i4')]", "1,", "1234"):         "records",
		file("'<c8'", "1,", "12345678"):              `"<c8"`,
		file("'|u1'", "5,", "1234"):                  "only 4 bytes follow",
		file("'|u1'", "4294967296, 4294967296", "1"): "only 1 bytes follow",
		file("'|u1'", "-1,", "1"):                    "the shape (-1,)",
		file("'<u2'", "", "\x00\x01"):                "uint8 cannot hold 256",
		file("'|i1'", "", "\xff"):                    "uint8 cannot hold -1",
		file("'<f2'", "", "\x00\x38"):                "uint8 cannot hold 0.5",
		magic + "\x02\x00\xff\xff\xff\xff{}":         "claims 4294967295 bytes",
		magic + "\x09\x00\x00\x00\x00\x00":           "version 9",
	} {
		if _, _, err := read([]byte(content), tensor.Uint8); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q: got %v, want %q", content, err, phrase)
		}
	}
}

func BenchmarkAppend(b *testing.B) {
	const count = 4096
	for _, pair := range [][2]tensor.DType{
		{tensor.Uint16, tensor.Int64}, {tensor.Uint32, tensor.Int64}, {tensor.Uint32, tensor.Int32}, {tensor.Uint8, tensor.Float32},
		{tensor.Int16, tensor.Float32}, {tensor.Float64, tensor.Float32}, {tensor.Float16, tensor.Float32}, {tensor.Float32, tensor.Float16},
	} {
		b.Run(fmt.Sprint(pair[0], "-", pair[1]), func(b *testing.B) {
			array := Array{Type: TypeOf(pair[0]), Data: bytes.Repeat([]byte{0x3f}, count*pair[0].Size())}
			out := make([]byte, 0, count*pair[1].Size())
			b.SetBytes(int64(cap(out)))
			for b.Loop() {
				if _, err := array.Append(out, pair[1]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
