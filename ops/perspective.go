package ops

import (
	"image"

	"github.com/stoker-ml/stoker/internal/primitive"
)

func init() {
	Register[perspective](Spec{
		Name:  "perspective",
		Doc:   "Moves each corner inwards by a random amount, as torchvision's RandomPerspective does.",
		Takes: pictures, Geometric: true, Random: true, UsualP: 0.5,
	})
}

type perspective struct {
	Distortion float64          `param:"distortion_scale" default:"0.5" min:"0" max:"1" doc:"how far a corner may move, as a share of half the side"`
	Filter     primitive.Filter `param:"interpolation" default:"bilinear" enum:"nearest,bilinear,bicubic" doc:"the filter, as in Pillow"`
	fillParams
}

func (o *perspective) Infer(in Field) (Field, error) { return o.warps(in, sizeOf(in)) }

func (o *perspective) Describe(img *Image, random *Random) error {
	size := img.Size()
	last := size.Sub(image.Pt(1, 1))
	var corners [4]image.Point // clockwise from the top left
	for i, corner := range [4]image.Point{{0, 0}, {1, 0}, {1, 1}, {0, 1}} {
		x := random.IntN(int(o.Distortion*float64(size.X/2)) + 1)
		y := random.IntN(int(o.Distortion*float64(size.Y/2)) + 1)
		corners[i] = image.Pt(x+corner.X*(last.X-2*x), y+corner.Y*(last.Y-2*y))
	}
	if inverse, convex := quadToRectangle(corners, last); convex {
		img.Warp(inverse, size, o.Filter, o.Fill)
	}
	return nil
}

// quadToRectangle returns the projection that takes four corners to those of a rectangle from the origin to far.
// If they do not span a convex area there is none.
func quadToRectangle(q [4]image.Point, far image.Point) (m [9]float64, convex bool) {
	// Row i is zero on side i, from corner i to the next, and positive inside.
	var sides [4][3]int
	at := func(side int, p image.Point) int { return sides[side][0]*p.X + sides[side][1]*p.Y + sides[side][2] }
	for i, from := range q {
		to := q[(i+1)%4]
		sides[i] = [3]int{from.Y - to.Y, to.X - from.X, from.X*to.Y - to.X*from.Y}
		if at(i, q[(i+2)%4]) <= 0 {
			return m, false
		}
	}
	// With the rows L, R and T, x is aL/(aL+bR) and y is T/(aL+bR), where a and b make y 1 at the bottom corners.
	const top, right, left = 0, 1, 3
	a, b := float64(at(top, q[2]))/float64(at(left, q[2])), float64(at(top, q[3]))/float64(at(right, q[3]))
	for i := range 3 {
		leftward := float64(a * float64(sides[left][i])) // the conversions forbid a fused multiply-add
		m[i], m[3+i], m[6+i] = leftward*float64(far.X), float64(sides[top][i]*far.Y), leftward+float64(b*float64(sides[right][i]))
	}
	return m, true
}
