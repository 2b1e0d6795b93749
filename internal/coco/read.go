package coco

import (
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ID identifies an image. COCO's own are whole numbers, and some other datasets use text.
type ID string

// UnmarshalJSONFrom reads 7, 7.0 and "7" alike.
func (id *ID) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	token, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	if token.Kind() != '"' && token.Kind() != '0' {
		return errors.New("an id is a number or text")
	}
	text := token.String()
	if token.Kind() == '0' {
		text = strings.TrimSuffix(text, ".0")
	}
	*id = ID(text)
	return nil
}

// Number is the id as a whole number, if it is one.
func (id ID) Number() (int64, bool) {
	number, err := strconv.ParseInt(string(id), 10, 64)
	return number, err == nil
}

type imageEntry struct {
	ID     ID      `json:"id"`
	File   string  `json:"file_name"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

type categoryEntry struct {
	ID        ID       `json:"id"`
	Name      string   `json:"name"`
	Keypoints []string `json:"keypoints"`
}

type annotation struct {
	Image        ID             `json:"image_id"`
	Category     ID             `json:"category_id"`
	Box          []float64      `json:"bbox"`
	Crowd        any            `json:"iscrowd"`
	Keypoints    []float32      `json:"keypoints"`
	Segmentation jsontext.Value `json:"segmentation"`
}

// reader gathers the sections of a file, which may come in any order.
type reader struct {
	Index
	decoder *jsontext.Decoder
	// Objects refer to images and categories by their places in these, until link resolves them.
	imageIDs, categoryIDs interned
	outliner              outliner
}

type interned struct {
	ids    []ID
	places map[ID]int32
}

func (n *interned) place(id ID) int32 {
	place, known := n.places[id]
	if !known {
		if n.places == nil {
			n.places = map[ID]int32{}
		}
		place = int32(len(n.ids))
		n.ids, n.places[id] = append(n.ids, id), place
	}
	return place
}

// Read streams an annotation file. It holds only one entry's JSON at a time.
func Read(file io.Reader) (*Index, error) {
	r := &reader{decoder: jsontext.NewDecoder(file, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))}
	if err := r.readSections(); err != nil {
		return nil, err
	}
	if err := r.link(); err != nil {
		return nil, err
	}
	index := r.Index // a copy, which lets go of the reader
	return &index, nil
}

func (r *reader) readSections() error {
	if err := r.expect('{', `a JSON object with "images", "annotations" and "categories"`); err != nil {
		return err
	}
	for r.decoder.PeekKind() != '}' {
		name, err := r.decoder.ReadToken()
		if err != nil {
			return err
		}
		switch section := name.String(); section {
		case "images":
			err = readEach(r, section, r.addImage)
		case "annotations":
			err = readEach(r, section, r.addObject)
		case "categories":
			err = readEach(r, section, r.addCategory)
		default:
			err = r.decoder.SkipValue()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) expect(kind jsontext.Kind, what string) error {
	token, err := r.decoder.ReadToken()
	if errors.Is(err, io.EOF) || err == nil && token.Kind() != kind {
		return fmt.Errorf("expected %s", what)
	}
	return err
}

// readEach passes on the entries of a list.
func readEach[T any](r *reader, section string, add func(*T) error) error {
	if err := r.expect('[', fmt.Sprintf("%q to be a list", section)); err != nil {
		return err
	}
	for i := 0; r.decoder.PeekKind() != ']'; i++ {
		var entry T
		err := json.UnmarshalDecode(r.decoder, &entry)
		if wrong, isWrong := errors.AsType[*json.SemanticError](err); isWrong {
			return fmt.Errorf("%s has the wrong type for COCO's format", wrong.JSONPointer)
		} else if err != nil {
			return err
		}
		if err := add(&entry); err != nil {
			return fmt.Errorf("/%s/%d: %w", section, i, err)
		}
	}
	_, err := r.decoder.ReadToken()
	return err
}

func (r *reader) addImage(entry *imageEntry) error {
	if entry.ID == "" || entry.File == "" {
		return errors.New(`an image needs "id" and "file_name"`)
	}
	var size image.Point
	if min(entry.Width, entry.Height) >= 1 {
		size = image.Pt(int(min(entry.Width, math.MaxInt32)), int(min(entry.Height, math.MaxInt32)))
	}
	r.Images = append(r.Images, Image{ID: entry.ID, File: entry.File, Size: size})
	return nil
}

func (r *reader) addCategory(entry *categoryEntry) error {
	id, whole := entry.ID.Number()
	if !whole {
		return errors.New(`a category needs a whole number as "id"`)
	}
	r.Categories = append(r.Categories, Category{ID: id, Name: entry.Name, keypoints: entry.Keypoints})
	return nil
}

func (r *reader) addObject(entry *annotation) error {
	if entry.Image == "" || entry.Category == "" || len(entry.Box) != 4 {
		return errors.New(`an object needs "image_id", "category_id" and a "bbox" of x, y, width and height; captions and panoptic files have none`)
	}
	x, y, width, height := entry.Box[0], entry.Box[1], entry.Box[2], entry.Box[3]
	object := Object{
		Box:   [4]float32{float32(x), float32(y), float32(x + width), float32(y + height)},
		Crowd: entry.Crowd == 1.0 || entry.Crowd == true || entry.Crowd == "1",
		image: r.imageIDs.place(entry.Image), Category: r.categoryIDs.place(entry.Category),
		outline: len(r.outlines), keypoints: -1,
	}
	r.outlines = r.outliner.append(r.outlines, entry.Segmentation)
	if count := len(entry.Keypoints); count > 0 {
		if count%3 != 0 {
			return fmt.Errorf(`"keypoints" has %d numbers, and needs x, y and visibility for each point`, count)
		}
		if r.Points != 0 && count != 3*r.Points {
			return fmt.Errorf("the object has %d keypoints and earlier ones have %d; all need the same number", count/3, r.Points)
		}
		object.keypoints, r.Points, r.keypoints = len(r.keypoints), count/3, append(r.keypoints, entry.Keypoints...)
	}
	r.objects = append(r.objects, object)
	return nil
}
