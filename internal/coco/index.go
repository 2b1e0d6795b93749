// Package coco reads annotations in COCO's instance format into a compact index.
package coco

import (
	"image"
	"unsafe"
)

// Index is an annotation file, with its images in the file's order.
type Index struct {
	Images []Image
	// Categories ascend by id.
	Categories []Category
	// Points is the number of keypoints of each object.
	Points int
	// Mirror gives, for each keypoint, its twin on the other side. It is nil if the points have no names.
	Mirror []int
	// Vanished counts the objects that were left out because no part of their box is in the image.
	Vanished int

	objects   []Object
	outlines  []byte
	keypoints []float32
}

// Image is one entry of "images".
type Image struct {
	ID   ID
	File string
	// Size is zero if the file does not give it.
	Size    image.Point
	Objects []Object
}

// Object is one entry of "annotations".
type Object struct {
	// Box is x1, y1, x2, y2, clipped to the image.
	Box [4]float32
	// Category is a place in Index.Categories.
	Category int32
	Crowd    bool

	image int32
	// outline and keypoints are offsets into the index's blocks. The latter is -1 for an object with none.
	outline, keypoints int
}

// Category is one entry of "categories".
type Category struct {
	ID   int64
	Name string

	keypoints []string
}

// Keypoints returns x, y and visibility for each of an object's points, or nil if it has none.
func (x *Index) Keypoints(object Object) []float32 {
	if object.keypoints < 0 {
		return nil
	}
	return x.keypoints[object.keypoints:][:3*x.Points]
}

// Memory is the number of bytes that the index holds.
func (x *Index) Memory() int64 {
	total := cap(x.Images)*int(unsafe.Sizeof(Image{})) + cap(x.objects)*int(unsafe.Sizeof(Object{})) + cap(x.outlines) + 4*cap(x.keypoints)
	for _, img := range x.Images {
		total += len(img.ID) + len(img.File)
	}
	return int64(total)
}
