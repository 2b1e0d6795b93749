package preview

import (
	"image"
	"image/color"
	"math"

	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"
)

const (
	side       = 224
	gap        = 6
	lineHeight = 15
	maxColumns = 10
)

var (
	paper = color.RGBA{0x1e, 0x1e, 0x22, 0xff}
	ink   = color.RGBA{0xe6, 0xe6, 0xe6, 0xff}
)

// Sheet lays out each sample's tiles. Samples with several tiles each get a line of their own.
func Sheet(samples [][]Tile) *image.RGBA {
	each := len(samples[0])
	columns := min(each*max(int(math.Ceil(math.Sqrt(float64(2*len(samples)))))/each, 1), each*len(samples), maxColumns)
	cell := image.Pt(side+gap, side+lineHeight+gap)
	lines := (each*len(samples) + columns - 1) / columns
	sheet := image.NewRGBA(image.Rect(0, 0, gap+columns*cell.X, gap+lines*cell.Y))
	fill(sheet, sheet.Rect, paper)
	for i := range each * len(samples) {
		corner := image.Pt(gap+i%columns*cell.X, gap+i/columns*cell.Y)
		samples[i/each][i%each].drawOn(sheet.SubImage(image.Rect(0, 0, side, side+lineHeight).Add(corner)).(*image.RGBA))
	}
	return sheet
}

func (t *Tile) drawOn(cell *image.RGBA) {
	size, corner, height := t.picture.Rect.Size(), cell.Rect.Min, float64(side)
	if t.note != "" {
		write(cell, corner, t.note, ink)
		corner.Y, height = corner.Y+lineHeight, height-lineHeight
	}
	scale, scaler := min(side/float64(size.X), height/float64(size.Y)), draw.Scaler(draw.CatmullRom)
	if scale >= 1 {
		scale, scaler = math.Floor(scale), draw.NearestNeighbor // enlarging should not hide what small images lack
	}
	place := func(x, y float32) image.Point {
		return corner.Add(image.Pt(int(math.Round(float64(x)*scale)), int(math.Round(float64(y)*scale))))
	}
	scaler.Scale(cell, image.Rectangle{corner, place(float32(size.X), float32(size.Y))}, t.picture, t.picture.Rect, draw.Src, nil)
	for _, box := range t.boxes {
		r := image.Rectangle{place(box.corners[0], box.corners[1]), place(box.corners[2], box.corners[3])}
		for _, edge := range []image.Rectangle{
			image.Rect(r.Min.X, r.Min.Y, r.Max.X, r.Min.Y+1), image.Rect(r.Min.X, r.Max.Y-1, r.Max.X, r.Max.Y),
			image.Rect(r.Min.X, r.Min.Y, r.Min.X+1, r.Max.Y), image.Rect(r.Max.X-1, r.Min.Y, r.Max.X, r.Max.Y),
		} {
			fill(cell, edge, box.colour)
		}
		fill(cell, image.Rect(0, 0, font.MeasureString(basicfont.Face7x13, box.name).Ceil(), lineHeight-1).Add(r.Min), box.colour)
		write(cell, r.Min, box.name, color.Black)
	}
	for _, point := range t.points {
		fill(cell, image.Rect(-2, -2, 3, 3).Add(place(point[0], point[1])), paper)
		fill(cell, image.Rect(-1, -1, 2, 2).Add(place(point[0], point[1])), ink)
	}
	write(cell, cell.Rect.Min.Add(image.Pt(0, side+1)), t.caption, ink)
}

func fill(img *image.RGBA, area image.Rectangle, colour color.Color) {
	draw.Draw(img, area, image.NewUniform(colour), image.Point{}, draw.Src)
}

func write(img *image.RGBA, corner image.Point, text string, colour color.Color) {
	pen := font.Drawer{Dst: img, Src: image.NewUniform(colour), Face: basicfont.Face7x13, Dot: fixed.P(corner.X, corner.Y+basicfont.Face7x13.Ascent)}
	pen.DrawString(text)
}
