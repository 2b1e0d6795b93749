package main

// unit is 1 in fixed point. Drawing uses only integers, so every machine writes the same files.
const unit = 1 << 12

// A shape fits the circle of radius unit around the origin. y grows downwards.
type shape struct {
	name     string
	contains func(x, y int) bool
}

var shapes = []shape{
	{"circle", inCircle},
	{"square", func(x, y int) bool { return max(x, -x, y, -y) < unit*707/1000 }},
	{"star", func(x, y int) bool { return inTriangle(x, y) || inTriangle(x, -y) }},
	{"triangle", inTriangle},
}

func inCircle(x, y int) bool { return x*x+y*y < unit*unit }

func inTriangle(x, y int) bool { return y < unit/2 && max(x, -x)*1732 < (y+unit)*1000 }

// A figure is a shape placed in a picture, whose coordinates are in 1/unit of a pixel.
type figure struct {
	shape
	x, y, radius int
	tilt         int // the tangent of half its rotation, which gives a rational sine and cosine
}

// coverage returns how much of a pixel the figure covers, from 0 to unit.
func (f figure) coverage(column, row int) int {
	const samples = 4
	left, top := column*unit-f.x, row*unit-f.y
	if max(left, -left, top, -top) > f.radius+unit {
		return 0
	}
	cos, sin, scale := unit*unit-f.tilt*f.tilt, 2*unit*f.tilt, (unit*unit+f.tilt*f.tilt)/unit*f.radius
	covered := 0
	for i := range samples * samples {
		x, y := left+i%samples*unit/samples, top+i/samples*unit/samples
		if f.contains((x*cos+y*sin)/scale, (y*cos-x*sin)/scale) {
			covered += unit / (samples * samples)
		}
	}
	return covered
}
