package coco

import (
	"cmp"
	"fmt"
	"image"
	"regexp"
	"slices"
	"strings"
)

// link gives each image its objects, in the file's order.
func (r *reader) link() error {
	images, err := r.resolveImages()
	if err != nil {
		return err
	}
	categories, err := r.resolveCategories()
	if err != nil {
		return err
	}
	for i := range r.objects {
		object := &r.objects[i]
		object.image, object.Category = images[object.image], categories[object.Category]
		object.clip(r.Images[object.image].Size)
	}
	listed := len(r.objects)
	r.objects = slices.DeleteFunc(r.objects, func(o Object) bool { return o.Box[2] <= o.Box[0] || o.Box[3] <= o.Box[1] })
	r.Vanished = listed - len(r.objects)
	// Outlines are stored in the file's order, which spares a stable sort.
	slices.SortFunc(r.objects, func(a, b Object) int { return cmp.Or(cmp.Compare(a.image, b.image), cmp.Compare(a.outline, b.outline)) })
	for i, object := range r.objects {
		img := &r.Images[object.image]
		img.Objects = r.objects[i-len(img.Objects) : i+1]
	}
	r.pairKeypoints()
	return nil
}

func (o *Object) clip(size image.Point) {
	o.Box[0], o.Box[1] = max(o.Box[0], 0), max(o.Box[1], 0)
	if size != (image.Point{}) {
		o.Box[2], o.Box[3] = min(o.Box[2], float32(size.X)), min(o.Box[3], float32(size.Y))
	}
}

// resolveImages finds the place in Images of each id that objects refer to.
func (r *reader) resolveImages() ([]int32, error) {
	var listed interned
	for i, img := range r.Images {
		if earlier := listed.place(img.ID); int(earlier) != i {
			return nil, fmt.Errorf("the images %q and %q both have the id %s", r.Images[earlier].File, img.File, img.ID)
		}
	}
	places := make([]int32, len(r.imageIDs.ids))
	for i, id := range r.imageIDs.ids {
		var found bool
		if places[i], found = listed.places[id]; !found {
			return nil, fmt.Errorf(`an object has the image_id %s, which is not in "images"`, id)
		}
	}
	return places, nil
}

// resolveCategories does the same for Categories.
func (r *reader) resolveCategories() ([]int32, error) {
	slices.SortStableFunc(r.Categories, func(a, b Category) int { return cmp.Compare(a.ID, b.ID) })
	for i := 1; i < len(r.Categories); i++ {
		if a, b := r.Categories[i-1], r.Categories[i]; a.ID == b.ID {
			return nil, fmt.Errorf("the categories %q and %q both have the id %d", a.Name, b.Name, a.ID)
		}
	}
	places := make([]int32, len(r.categoryIDs.ids))
	for i, id := range r.categoryIDs.ids {
		number, whole := id.Number()
		place, found := slices.BinarySearchFunc(r.Categories, number, func(c Category, id int64) int { return cmp.Compare(c.ID, id) })
		if !whole || !found {
			return nil, fmt.Errorf(`an object has the category_id %s, which is not in "categories"`, id)
		}
		places[i] = int32(place)
	}
	return places, nil
}

// leftSide matches the ways in which datasets name a side: left_eye, LeftEye, eye_left, l_eye and eye.L.
var leftSide = regexp.MustCompile(`left|^l[^a-z]|[^a-z]l$|[^a-z]l[^a-z]`)

var toRight = strings.NewReplacer("left", "right", "l", "r")

// rightTwin finds a left point's twin, or gives -1. Names such as LEye and eyeL set their side apart by nothing.
func rightTwin(names []string, name string) int {
	switch {
	case leftSide.MatchString(name):
		return slices.Index(names, leftSide.ReplaceAllStringFunc(name, toRight.Replace))
	case strings.HasPrefix(name, "l") && slices.Contains(names, "r"+name[1:]):
		return slices.Index(names, "r"+name[1:])
	case strings.HasSuffix(name, "l"):
		return slices.Index(names, name[:len(name)-1]+"r")
	}
	return -1
}

// pairKeypoints matches left and right by the names in the first category that has any.
func (r *reader) pairKeypoints() {
	at := slices.IndexFunc(r.Categories, func(c Category) bool { return len(c.keypoints) > 0 && (r.Points == 0 || len(c.keypoints) == r.Points) })
	if at < 0 {
		return
	}
	names := slices.Clone(r.Categories[at].keypoints)
	r.Points, r.Mirror = len(names), make([]int, len(names))
	for point, name := range names {
		names[point], r.Mirror[point] = strings.ToLower(name), point
	}
	for point, name := range names {
		if twin := rightTwin(names, name); r.Mirror[point] == point && twin >= 0 && r.Mirror[twin] == twin {
			r.Mirror[point], r.Mirror[twin] = twin, point
		}
	}
}
