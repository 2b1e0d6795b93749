package container

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"strings"
	"unsafe"

	"github.com/parquet-go/parquet-go"

	"github.com/stoker-ml/stoker/internal/npy"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// cell is one field of one row in a chunk. Its data starts where that of the cell before it ends.
type cell struct {
	npy.Type
	end  int
	null bool
	// place is set, and there is no data, if the cell was left in its file.
	place extent
}

const cellSize = int64(unsafe.Sizeof(cell{}))

func (c *content) value(i int) (v value, present bool) {
	start := 0
	if i > 0 {
		start = c.cells[i-1].end
	}
	return value{c.cells[i].Type, c.data[start:c.cells[i].end]}, !c.cells[i].null
}

// storedType is the type that a column's values have in a chunk. It is zero for bytes.
func storedType(column *parquet.Column) (stored npy.Type, known bool) {
	logical := column.Type().String()
	switch kind := column.Type().Kind(); {
	case kind == parquet.Int96 || strings.HasPrefix(logical, "DECIMAL"):
		return stored, false
	case logical == "FLOAT16":
		return npy.TypeOf(tensor.Float16), true
	case kind == parquet.ByteArray || kind == parquet.FixedLenByteArray:
		return stored, true
	case kind == parquet.Float || kind == parquet.Double:
		return float64s, true
	case logical == "INT(32,false)" || logical == "INT(64,false)":
		return uint64s, true
	}
	return int64s, true
}

// columnReader reads one column of a row group row by row, holding one page at a time.
type columnReader struct {
	column *parquet.Column
	stored npy.Type
	// listed is the definition level from which a list has an element, though that may be null.
	listed int

	pages  parquet.Pages
	page   parquet.Page
	reader parquet.ValueReader
	buffer [64]parquet.Value
	unread []parquet.Value
}

func newColumnReader(column *parquet.Column, group parquet.RowGroup) *columnReader {
	r := &columnReader{column: column, pages: group.ColumnChunks()[column.Index()].Pages(), listed: column.MaxDefinitionLevel()}
	if r.stored, _ = storedType(column); column.Optional() {
		r.listed--
	}
	return r
}

// peek returns the next value, which is valid until the next call.
func (r *columnReader) peek() (parquet.Value, error) {
	for len(r.unread) == 0 {
		if r.page == nil {
			page, err := r.pages.ReadPage()
			if err != nil {
				return parquet.Value{}, err
			}
			r.page, r.reader = page, page.Values()
		}
		n, err := r.reader.ReadValues(r.buffer[:])
		if err != nil && !errors.Is(err, io.EOF) {
			return parquet.Value{}, err
		}
		if r.unread = r.buffer[:n]; n == 0 {
			parquet.Release(r.page)
			r.page = nil
		}
	}
	return r.unread[0], nil
}

// appendRow adds the next row's cell to a chunk. Nested lists are flattened, and a list that is null is empty.
func (r *columnReader) appendRow(into *content) error {
	start, null, isList := len(into.data), false, r.column.MaxRepetitionLevel() > 0
	for count := 0; count == 0 || isList; count++ {
		v, err := r.peek()
		if count > 0 && (errors.Is(err, io.EOF) || err == nil && v.RepetitionLevel() == 0) {
			break
		} else if err != nil {
			return err
		}
		if r.unread = r.unread[1:]; v.IsNull() {
			null = null || !isList || v.DefinitionLevel() >= r.listed
		} else {
			into.data = r.appendValue(into.data, v)
		}
		if err := checkSize(uint64(len(into.data) - start)); err != nil {
			return err
		}
	}
	into.cells = append(into.cells, cell{Type: r.stored, end: len(into.data), null: null})
	return nil
}

func (r *columnReader) appendValue(data []byte, v parquet.Value) []byte {
	var bits uint64
	switch v.Kind() {
	case parquet.Boolean:
		bits = uint64(v.Byte())
	case parquet.Int32:
		if bits = uint64(v.Int32()); r.stored == uint64s {
			bits = uint64(v.Uint32())
		}
	case parquet.Int64:
		bits = v.Uint64()
	case parquet.Float:
		bits = math.Float64bits(float64(v.Float()))
	case parquet.Double:
		bits = math.Float64bits(v.Double())
	default:
		return append(data, v.ByteArray()...)
	}
	return binary.LittleEndian.AppendUint64(data, bits)
}

func (r *columnReader) close() {
	if r.page != nil {
		parquet.Release(r.page)
	}
	_ = r.pages.Close() // it only returns buffers
}
