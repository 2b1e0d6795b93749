package codec

import (
	"bytes"
	"encoding/binary"
	"image"
	"slices"
	"testing"
)

// exifRecord holds a camera's make, which is stored out of line, and then the orientation.
func exifRecord(order binary.ByteOrder, orientation uint16) []byte {
	type entry struct {
		Tag, Kind uint16
		Count     uint32
	}
	mark := uint16('I' * 257)
	if order == binary.BigEndian {
		mark = 'M' * 257
	}
	var record []byte
	for _, field := range []any{
		mark, uint16(42), uint32(8), uint16(2),
		entry{271, 2, 6}, uint32(38),
		entry{274, 3, 1}, orientation, uint16(0),
		uint32(0), []byte("Maker\x00"),
	} {
		record, _ = binary.Append(record, order, field)
	}
	return record
}

func TestOrientations(t *testing.T) {
	var d Decoder
	random := newRandom()
	for _, kind := range []testPNG{{5, 3, rgbType, 8, 0}, {16, 16, rgbType, 8, 0}, {35, 530, rgbType, 16, 0}} {
		for _, mode := range []Mode{RGB, Gray, RGB16} {
			stored := mustDecode(t, &d, kind.random(), mode)
			right, bottom := kind.width-1, kind.height-1
			// Where each upright pixel is stored, from the EXIF standard's description of the tag.
			for value, place := range map[uint16]func(x, y int) (int, int){
				1: func(x, y int) (int, int) { return x, y },
				2: func(x, y int) (int, int) { return right - x, y },
				3: func(x, y int) (int, int) { return right - x, bottom - y },
				4: func(x, y int) (int, int) { return x, bottom - y },
				5: func(x, y int) (int, int) { return y, x },
				6: func(x, y int) (int, int) { return y, bottom - x },
				7: func(x, y int) (int, int) { return right - y, bottom - x },
				8: func(x, y int) (int, int) { return right - y, x },
			} {
				order := []binary.ByteOrder{binary.BigEndian, binary.LittleEndian}[value%2]
				upright := mustDecode(t, &d, kind.random(pngChunk("eXIf", exifRecord(order, value))), mode)
				for i, level := range packed(upright) {
					x, y := place(i%upright.Width, i/upright.Width%upright.Height)
					if level != stored.Row(i/(kind.width*kind.height), y)[x] {
						t.Fatalf("%v, mode %d, orientation %d: byte %d is wrong", kind, mode, value, i)
					}
				}
				checkWindows(t, &d, upright, random, 3)
			}
		}
	}
}

func TestOrientationCanBeIgnored(t *testing.T) {
	var d Decoder
	kind := testPNG{5, 3, rgbType, 8, 0}
	want := mustDecode(t, &d, kind.random(), RGB)
	size, err := d.Open(kind.random(pngChunk("eXIf", exifRecord(binary.BigEndian, 6))), RGB, false)
	if err != nil || size != image.Pt(5, 3) {
		t.Fatalf("got size %v and error %v", size, err)
	}
	checkWindows(t, &d, want, newRandom(), 10)
}

func TestBrokenExifMeansAsStored(t *testing.T) {
	var d Decoder
	kind := testPNG{5, 3, rgbType, 8, 0}
	want := packed(mustDecode(t, &d, kind.random(), RGB))
	good := exifRecord(binary.BigEndian, 6)
	broken := [][]byte{
		exifRecord(binary.BigEndian, 0), exifRecord(binary.BigEndian, 9), []byte("not a record at all"),
		slices.Concat(good[:4], []byte{255, 255, 255, 255}, good[8:]),
	}
	for size := range good {
		broken = append(broken, good[:size])
	}
	for _, record := range broken {
		if !bytes.Equal(packed(mustDecode(t, &d, kind.random(pngChunk("eXIf", record)), RGB)), want) {
			t.Errorf("the record %x changed the pixels", record)
		}
	}
}
