package coco

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An outline is an object's segmentation as varints, beginning with its form.
const (
	polygonsForm = iota // the number of polygons; for each, its number of vertices and the steps from one to the next
	runsForm            // height, width, the number of runs, and their lengths
	faultForm           // the length of a message, and its bytes
)

// maxCoordinate is far outside any image, and keeps the arithmetic on a polygon within range.
const maxCoordinate = 1 << 24

// outliner encodes outlines. Its buffers are reused.
type outliner struct {
	polygons [][]float64
	runs     []int64
}

// append encodes a segmentation. What is wrong with one is kept for Draw to tell, since most pipelines never ask for masks.
func (o *outliner) append(outlines []byte, segmentation jsontext.Value) []byte {
	encode := o.appendPolygons
	if segmentation.Kind() == '{' {
		encode = o.appendRuns
	}
	longer, err := encode(outlines, segmentation)
	if err != nil {
		return append(appendNumbers(outlines, faultForm, len(err.Error())), err.Error()...)
	}
	return longer
}

func (o *outliner) appendPolygons(outlines []byte, segmentation jsontext.Value) ([]byte, error) {
	if o.polygons = o.polygons[:0]; len(segmentation) > 0 && json.Unmarshal(segmentation, &o.polygons) != nil {
		return nil, errors.New("has a segmentation that is neither a list of polygons nor run lengths")
	}
	if len(o.polygons) == 0 {
		return nil, errors.New("has no segmentation")
	}
	outlines = appendNumbers(outlines, polygonsForm, len(o.polygons))
	for _, polygon := range o.polygons {
		outlines = appendNumbers(outlines, len(polygon)/2)
		var previous [2]int
		for i, coordinate := range polygon[:len(polygon)/2*2] {
			if math.Abs(coordinate) > maxCoordinate {
				return nil, fmt.Errorf("has a vertex at %g, and the limit is %d", coordinate, maxCoordinate)
			}
			fine := nearest(0, subpixels, coordinate)
			outlines, previous[i%2] = appendNumbers(outlines, fine-previous[i%2]), fine
		}
	}
	return outlines, nil
}

func (o *outliner) appendRuns(outlines []byte, segmentation jsontext.Value) ([]byte, error) {
	var coded struct {
		Size   [2]int32       `json:"size"`
		Counts jsontext.Value `json:"counts"`
	}
	if json.Unmarshal(segmentation, &coded) != nil || o.readCounts(coded.Counts) != nil {
		return nil, errors.New(`has run lengths without a valid "size" and "counts"`)
	}
	height, width := int(coded.Size[0]), int(coded.Size[1])
	outlines = appendNumbers(outlines, runsForm, height, width, len(o.runs))
	left := height * width
	for _, run := range o.runs {
		if left -= int(run); run < 0 || left < 0 {
			return nil, fmt.Errorf("has run lengths that do not fit their size of %dx%d", height, width)
		}
		outlines = appendNumbers(outlines, int(run))
	}
	return outlines, nil
}

// readCounts reads a list of run lengths, or the text that pycocotools makes of one. There each character
// holds five bits of a signed number, lowest first, and from the fourth on a number is relative to the last run of its colour.
func (o *outliner) readCounts(counts jsontext.Value) error {
	if counts.Kind() != '"' {
		return json.Unmarshal(counts, &o.runs)
	}
	text, err := jsontext.AppendUnquote(nil, counts)
	o.runs = o.runs[:0]
	const more, maxBits = 1 << 5, 60
	var run int64
	bits := 0
	for _, character := range text {
		group := character - '0'
		if group >= 2*more || bits == maxBits {
			return errors.New("not a run length")
		}
		run, bits = run|int64(group%more)<<bits, bits+5
		if group < more {
			if run = run << (64 - bits) >> (64 - bits); len(o.runs) > 2 {
				run += o.runs[len(o.runs)-2]
			}
			o.runs, run, bits = append(o.runs, run), 0, 0
		}
	}
	if bits > 0 {
		return errors.New("cut short")
	}
	return err
}

func appendNumbers(outlines []byte, numbers ...int) []byte {
	for _, number := range numbers {
		outlines = binary.AppendVarint(outlines, int64(number))
	}
	return outlines
}

// cursor reads what appendNumbers wrote.
type cursor []byte

func (c *cursor) next() int {
	number, length := binary.Varint(*c)
	*c = (*c)[length:]
	return int(number)
}
