package coco

import (
	"errors"
	"fmt"
	"image"
	"slices"
	"sort"
)

// pycocotools traces polygons on a grid five times as fine as the pixels, where the centre of a pixel is the third step.
const subpixels, centre = 5, 2

// Draw sets an object's pixels to 1 in a cleared mask, exactly those that pycocotools sets.
// The error completes a sentence that begins with the object.
func (x *Index) Draw(mask []byte, size image.Point, object Object) error {
	outline, plane := cursor(x.outlines[object.outline:]), canvas{mask, size}
	switch outline.next() {
	case polygonsForm:
		for range outline.next() {
			plane.drawPolygon(&outline)
		}
		return nil
	case runsForm:
		return plane.drawRuns(&outline)
	}
	length := outline.next()
	return errors.New(string(outline[:length]))
}

// canvas is a mask by rows. A place on it counts down the columns, as run lengths do.
type canvas struct {
	pixels []byte
	size   image.Point
}

func (c canvas) fill(from, to int) {
	for from < to {
		column, row := from/c.size.Y, from%c.size.Y
		count := min(to-from, c.size.Y-row)
		for i := range count {
			c.pixels[(row+i)*c.size.X+column] = 1
		}
		from += count
	}
}

func (c canvas) drawRuns(outline *cursor) error {
	if height, width := outline.next(), outline.next(); image.Pt(width, height) != c.size {
		return fmt.Errorf("has run lengths for %dx%d, but its image is listed as %dx%d", height, width, c.size.Y, c.size.X)
	}
	place := 0
	for run := range outline.next() {
		end := place + outline.next()
		if run%2 == 1 {
			c.fill(place, end)
		}
		place = end
	}
	return nil
}

// drawPolygon fills between pairs of the places where the outline crosses the middle of a column.
func (c canvas) drawPolygon(outline *cursor) {
	vertices := outline.next()
	if vertices == 0 {
		return
	}
	crossings := make([]int, 0, 2048)
	first := image.Pt(outline.next(), outline.next())
	at := first
	for range vertices - 1 {
		next := at.Add(image.Pt(outline.next(), outline.next()))
		crossings, at = c.appendCrossings(crossings, at, next), next
	}
	crossings = c.appendCrossings(crossings, at, first)
	slices.Sort(crossings)
	for i := 1; i < len(crossings); i += 2 {
		c.fill(crossings[i-1], crossings[i])
	}
}

// appendCrossings takes an edge on the fine grid. The edge is a line of steps along its longer axis,
// and it crosses a column at the upper of the two steps on either side of that column's middle.
func (c canvas) appendCrossings(crossings []int, a, b image.Point) []int {
	left, right := min(a.X, b.X), max(a.X, b.X)
	steep := max(a.Y-b.Y, b.Y-a.Y) > right-left
	if steep && a.Y > b.Y || !steep && a.X > b.X {
		a, b = b, a
	}
	span := b.Sub(a)
	for column := pixelsBefore(left); column < min(pixelsBefore(right), c.size.X); column++ {
		x := column*subpixels + centre
		var y int
		if steep {
			slope := float64(span.X) / float64(span.Y)
			y = a.Y + sort.Search(span.Y, func(step int) bool { return nearest(a.X, slope, float64(step+1)) > x == (span.X > 0) })
		} else {
			slope := float64(span.Y) / float64(span.X)
			y = min(nearest(a.Y, slope, float64(x-a.X)), nearest(a.Y, slope, float64(x+1-a.X)))
		}
		crossings = append(crossings, column*c.size.Y+min(pixelsBefore(y), c.size.Y))
	}
	return crossings
}

// pixelsBefore counts the pixels whose centres lie before a place on the fine grid.
func pixelsBefore(fine int) int { return max(fine+subpixels-1-centre, 0) / subpixels }

// nearest rounds start + slope*steps as pycocotools does. The conversion forbids a fused multiply-add.
func nearest(start int, slope, steps float64) int {
	return int(float64(start) + float64(slope*steps) + 0.5)
}
