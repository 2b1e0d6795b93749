package codec

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	stdpng "image/png"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/png"
)

// testPNG builds files chunk by chunk.
type testPNG struct {
	width, height, colorType, depth, interlace int
}

const grayType, rgbType, paletteType, grayAlphaType, rgbaType = 0, 2, 3, 4, 6

func pngChunk(kind string, body []byte) []byte {
	chunk := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(body))), []byte(kind), body)
	return binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
}

func deflate(data []byte) []byte {
	var out bytes.Buffer
	writer, _ := zlib.NewWriterLevel(&out, zlib.HuffmanOnly)
	_, _ = writer.Write(data)
	_ = writer.Close()
	return out.Bytes()
}

// rows returns random filtered rows. Any bytes are valid after a valid filter type.
func (p testPNG) rows(random *rand.Rand) (rows []byte) {
	passes := [][4]int{{0, 0, 1, 1}}
	if p.interlace == 1 {
		passes = [][4]int{{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}}
	}
	samples := [...]int{grayType: 1, rgbType: 3, paletteType: 1, grayAlphaType: 2, rgbaType: 4}[p.colorType]
	for _, pass := range passes {
		width := (p.width - pass[0] + pass[2] - 1) / pass[2]
		for y := pass[1]; y < p.height && width > 0; y += pass[3] {
			rows = append(rows, byte(random.IntN(5)))
			rows = append(rows, randomBytes(random, (width*samples*p.depth+7)/8)...)
		}
	}
	return rows
}

// file splits the stream over many chunks, and puts the extra ones after them.
func (p testPNG) file(stream []byte, extra ...[]byte) []byte {
	header := binary.BigEndian.AppendUint64(nil, uint64(p.width)<<32|uint64(p.height))
	file := append([]byte(png.Signature), pngChunk("IHDR", append(header, byte(p.depth), byte(p.colorType), 0, 0, byte(p.interlace)))...)
	if p.colorType == paletteType {
		file = append(file, pngChunk("PLTE", randomBytes(newRandom(), 3<<p.depth))...)
		file = append(file, pngChunk("tRNS", []byte{0, 100})...)
	}
	for part := range slices.Chunk(stream, 100) {
		file = append(file, pngChunk("IDAT", part)...)
	}
	return slices.Concat(file, slices.Concat(extra...), pngChunk("IEND", nil))
}

func (p testPNG) random(extra ...[]byte) []byte {
	return p.file(deflate(p.rows(newRandom())), extra...)
}

// straight returns a colour's 16-bit levels without multiplying them by alpha.
func straight(c color.Color) [3]uint32 {
	switch c := c.(type) {
	case color.NRGBA:
		return [3]uint32{uint32(c.R) * 257, uint32(c.G) * 257, uint32(c.B) * 257}
	case color.NRGBA64:
		return [3]uint32{uint32(c.R), uint32(c.G), uint32(c.B)}
	}
	r, g, b, _ := c.RGBA()
	return [3]uint32{r, g, b}
}

func everyPNGKind(width, height int) (kinds []testPNG) {
	for colorType, depths := range [][]int{
		grayType: {1, 2, 4, 8, 16}, rgbType: {8, 16}, paletteType: {1, 2, 4, 8}, grayAlphaType: {8, 16}, rgbaType: {8, 16},
	} {
		for _, depth := range depths {
			kinds = append(kinds, testPNG{width, height, colorType, depth, 0}, testPNG{width, height, colorType, depth, 1})
		}
	}
	return kinds
}

func TestPNGEqualsTheStandardLibrary(t *testing.T) {
	var d Decoder
	random := newRandom()
	for _, kind := range slices.Concat(everyPNGKind(1, 1), everyPNGKind(3, 4), everyPNGKind(71, 19)) {
		t.Run(fmt.Sprint(kind), func(t *testing.T) {
			data := kind.random()
			want, err := stdpng.Decode(bytes.NewReader(data))
			if err != nil {
				t.Fatal(err)
			}
			got := mustDecode(t, &d, data, RGB16)
			checkWindows(t, &d, got, random, 8)
			for i := range kind.width * kind.height {
				x, y := i%kind.width, i/kind.width
				for c, level := range straight(want.At(x, y)) {
					if have := uint32(got.Row(2*c, y)[x]) | uint32(got.Row(2*c+1, y)[x])<<8; have != level {
						t.Fatalf("colour %d at (%d, %d) is %d, want %d", c, x, y, have, level)
					}
				}
			}

			if kind.colorType != paletteType && kind.colorType != grayType || kind.depth == 16 {
				return
			}
			for i, have := range packed(mustDecode(t, &d, data, Indices)) {
				x, y := i%kind.width, i/kind.width
				index := byte(straight(want.At(x, y))[0] >> (16 - kind.depth))
				if paletted, ok := want.(*image.Paletted); ok {
					index = paletted.ColorIndexAt(x, y)
				}
				if have != index {
					t.Fatalf("the index at (%d, %d) is %d, want %d", x, y, have, index)
				}
			}
		})
	}
}

// decodeCorner decodes the window that reads the least of a file.
func decodeCorner(data []byte, mode Mode) error {
	var d Decoder
	if _, err := d.Open(data, mode, true); err != nil {
		return err
	}
	_, err := decodeWindow(&d, image.Rect(0, 0, 1, 1))
	return err
}

func TestPNGDamageBelowTheWindowIsFound(t *testing.T) {
	const endChunk = 12
	for interlace := range 2 {
		kind := testPNG{20, 20, rgbType, 8, interlace}
		data := kind.random()
		// The last chunk of data may hold only the stream's checksum, which no pixel needs.
		for size := len(png.Signature); size < len(data)-3*endChunk; size++ {
			checkBadSample(t, decodeCorner(data[:size], RGB), fault.Corrupt, "cut short")
		}
		flipped := slices.Clone(data)
		flipped[len(data)-endChunk-5] ^= 1
		checkBadSample(t, decodeCorner(flipped, RGB), fault.Corrupt, "checksum")
	}
}

func TestHarmlessPNGDamageIsIgnored(t *testing.T) {
	var d Decoder
	kind := testPNG{20, 10, rgbType, 8, 0}
	clean := kind.random()
	badExif := pngChunk("eXIf", exifRecord(binary.BigEndian, 6))
	badExif[len(badExif)-1] ^= 1
	for name, data := range map[string][]byte{
		"no end chunk":       clean[:len(clean)-12],
		"half an end chunk":  clean[:len(clean)-3],
		"bytes after it":     slices.Concat(clean, []byte("trailer of some length")),
		"a bad optional CRC": kind.random(badExif),
		"surplus rows":       kind.file(deflate(append(kind.rows(newRandom()), make([]byte, 200)...))),
	} {
		if !bytes.Equal(packed(mustDecode(t, &d, data, RGB)), packed(mustDecode(t, &d, clean, RGB))) {
			t.Errorf("%s changed the pixels", name)
		}
	}
}

func TestBrokenPNGStreamUnderValidChecksums(t *testing.T) {
	const rowSize, goodRows = 1 + 20, 6
	var d Decoder
	kind := testPNG{20, 10, grayType, 8, 0}
	rows := kind.rows(newRandom())
	want := packed(mustDecode(t, &d, kind.file(deflate(rows)), Gray))
	clear(want[goodRows*kind.width:])

	badFilter := slices.Clone(rows)
	badFilter[goodRows*rowSize] = 5
	for _, damaged := range [][]byte{badFilter, rows[:goodRows*rowSize+7]} {
		got := mustDecode(t, &d, kind.file(deflate(damaged)), Gray)
		if !bytes.Equal(packed(got), want) {
			t.Error("the rows before the damage should be kept, and the rest zero")
		}
		checkWindows(t, &d, got, newRandom(), 20)
	}

	checkBadSample(t, decodeCorner(kind.file(rows), Gray), fault.Corrupt, "damaged")
	kind.width, kind.height = 16000, 16000
	checkBadSample(t, decodeCorner(kind.file(deflate(rows)), Gray), fault.Corrupt, "too little data")
}

func TestMaskValueOutsideTheWindowIsFound(t *testing.T) {
	data := testPNG{1, 2, grayType, 16, 0}.file(deflate([]byte{0, 0, 255, 0, 1, 0}))
	checkBadSample(t, decodeCorner(data, Indices), fault.Unsupported, "the value 256")
}
