package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"math/rand/v2"
	"path/filepath"
	"slices"
)

const annotatedImages = 10

// An object is a figure in a group, with its place in shapes.
type object struct {
	figure
	class int
}

func (o object) covers(x, y int) bool { return o.coverage(x, y) >= unit/2 }

// paintGroup draws several shapes side by side.
func paintGroup(random *rand.Rand, count int) (*image.RGBA, []object) {
	width, height := between(random, 240, 340), between(random, 170, 260)
	canvas, colors := landscape(random, width, height)
	objects := make([]object, count)
	for i := range objects {
		class, cell := random.IntN(len(shapes)), width/count
		objects[i] = object{class: class, figure: figure{
			shape: shapes[class], x: i*cell*unit + percent(random, cell, 46, 54), y: percent(random, height, 25, 75),
			radius: percent(random, min(cell, height), 26, 44), tilt: between(random, -unit/4, unit/4),
		}}
		objects[i].paint(canvas, colors)
	}
	return canvas, objects
}

// writeSegmentation writes images and palette masks, in which 0 is the background.
func writeSegmentation(root string) error {
	random := rand.New(rand.NewPCG(2, 0))
	colors := color.Palette{color.Black, color.RGBA{128, 0, 0, 255}, color.RGBA{0, 128, 0, 255}, color.RGBA{128, 128, 0, 255}, color.RGBA{0, 0, 128, 255}}
	for n := range annotatedImages {
		picture, objects := paintGroup(random, 1+n%3)
		mask := image.NewPaletted(picture.Rect, colors)
		for i := range mask.Pix {
			for _, object := range objects {
				if object.covers(i%mask.Stride, i/mask.Stride) {
					mask.Pix[i] = uint8(object.class + 1)
				}
			}
		}
		stem := fmt.Sprintf("%02d", n)
		if err := cmp.Or(save(filepath.Join(root, "images", stem), picture, false), save(filepath.Join(root, "masks", stem), mask, true)); err != nil {
			return err
		}
	}
	return nil
}

type entry = map[string]any

// writeCOCO lays a dataset out as COCO 2017 is. Its ids have gaps, one object is a crowd, and one image has none.
func writeCOCO(root string) error {
	random := rand.New(rand.NewPCG(3, 0))
	categoryID := func(class int) int { return 2*class + 1 }
	var images, annotations, categories []entry
	for class, shape := range shapes {
		categories = append(categories, entry{"id": categoryID(class), "name": shape.name, "keypoints": []string{"top", "left_tip", "right_tip"}})
	}
	for n := range annotatedImages {
		picture, objects := paintGroup(random, []int{2, 3, 1, 3, 2, 4, 0}[n%7])
		id, size := 100+7*n, picture.Rect.Size()
		stem := fmt.Sprintf("%012d", id)
		if err := save(filepath.Join(root, "train2017", stem), picture, false); err != nil {
			return err
		}
		images = append(images, entry{"id": id, "file_name": stem + ".jpg", "width": size.X, "height": size.Y})
		for _, object := range objects {
			annotation := object.annotate(size)
			annotation["id"], annotation["image_id"], annotation["category_id"] = len(annotations)+1, id, categoryID(object.class)
			annotations = append(annotations, annotation)
		}
	}
	annotations[3]["iscrowd"] = 1
	text, err := json.Marshal(entry{"images": images, "annotations": annotations, "categories": categories})
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(root, "annotations", "instances_train2017.json"), append(text, '\n'))
}

// annotate outlines a convex shape with a polygon, and a star with run lengths.
func (o object) annotate(size image.Point) entry {
	var pixels []image.Point // down the columns
	var box image.Rectangle
	runs := []int{0}
	for i := range size.X * size.Y {
		at := image.Pt(i/size.Y, i%size.Y)
		covered := o.covers(at.X, at.Y)
		if covered {
			pixels, box = append(pixels, at), box.Union(image.Rect(0, 0, 1, 1).Add(at))
		}
		if covered != (len(runs)%2 == 0) {
			runs = append(runs, 0)
		}
		runs[len(runs)-1]++
	}
	var segmentation any = entry{"size": []int{size.Y, size.X}, "counts": runs}
	if o.name != "star" {
		segmentation = [][]int{trace(pixels)}
	}
	top, left, right := slices.MinFunc(pixels, func(a, b image.Point) int { return a.Y - b.Y }), pixels[0], pixels[len(pixels)-1]
	return entry{
		"bbox": []int{box.Min.X, box.Min.Y, box.Dx(), box.Dy()}, "area": len(pixels), "iscrowd": 0, "segmentation": segmentation,
		"keypoints": []int{top.X, top.Y, 2, left.X, left.Y, 2, right.X, right.Y, 2},
	}
}

// trace follows the upper ends of every few columns of pixels, and comes back along the lower ends.
func trace(pixels []image.Point) []int {
	var upper, lower []int
	first, last := pixels[0].X, pixels[len(pixels)-1].X
	for i, at := range pixels {
		if (at.X-first)%4 != 0 && at.X != last {
			continue
		}
		if i == 0 || pixels[i-1].X != at.X {
			upper = append(upper, at.X, at.Y)
		}
		if i == len(pixels)-1 || pixels[i+1].X != at.X {
			lower = append([]int{at.X, at.Y + 1}, lower...)
		}
	}
	return append(upper, lower...)
}
