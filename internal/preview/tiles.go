// Package preview draws batches as a contact sheet.
package preview

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/x448/float16"

	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// Row is one sample of a batch in host memory.
type Row struct {
	Outputs []plan.Output
	// Tensors holds the whole batch of each output, and Number is this sample's row in them.
	Tensors []tensor.Tensor
	Number  int
	Key     string
	Texts   []string
	Classes []string
}

// Tile is one picture on the sheet.
type Tile struct {
	picture *image.RGBA
	caption string
	// note is written above the picture.
	note string
	// marks are drawn after scaling, so that they stay thin and legible.
	boxes  []markedBox
	points [][2]float32
}

type markedBox struct {
	corners [4]float32
	name    string
	colour  color.RGBA
}

// part is one view of one output.
type part struct {
	dtype tensor.DType
	shape tensor.Shape
	data  []byte
}

func (r Row) part(output, view int) part {
	t, views := r.Tensors[output], len(r.Outputs[output].Parts)
	shape := t.Shape[len(t.Shape)-len(r.Outputs[output].Parts[0].Shape):]
	size := shape.Elements() * t.DType.Size()
	return part{t.DType, shape, t.Data[(r.Number*views+view%views)*size:][:size]}
}

func (p part) at(i int) float64 {
	switch p.dtype {
	case tensor.Float32:
		return float64(tensor.View[float32](p.data)[i])
	case tensor.Float16:
		return float64(float16.Frombits(tensor.View[uint16](p.data)[i]).Float32())
	case tensor.BFloat16:
		return float64(math.Float32frombits(uint32(tensor.View[uint16](p.data)[i]) << 16))
	case tensor.Uint16:
		return float64(tensor.View[uint16](p.data)[i])
	case tensor.Int64:
		return float64(tensor.View[int64](p.data)[i])
	case tensor.Float64:
		return tensor.View[float64](p.data)[i]
	case tensor.Int8:
		return float64(int8(p.data[i]))
	case tensor.Int16:
		return float64(tensor.View[int16](p.data)[i])
	case tensor.Int32:
		return float64(tensor.View[int32](p.data)[i])
	case tensor.Uint32:
		return float64(tensor.View[uint32](p.data)[i])
	default:
		return float64(p.data[i])
	}
}

// Tiles draws each view of each output that can be drawn.
func (r Row) Tiles() (tiles []Tile) {
	for i, output := range r.Outputs {
		if !Drawable(output) {
			continue
		}
		for view := range output.Parts {
			var tile Tile
			switch {
			case output.Store != nil:
				tile = r.imageTile(i, view)
			case output.Kind == tensor.AudioKind:
				tile = waveform(r.grid(i, view))
			case isSpectrogram(output.Parts[view]):
				tile = heatMap(r.grid(i, view))
			default:
				tile = crossSection(r.grid(i, view))
			}
			if tile.caption = output.Name; len(tiles) == 0 {
				tile.caption = r.caption()
			}
			tiles = append(tiles, tile)
		}
	}
	return tiles
}

// Drawable reports whether an output gets tiles of its own: an image, a mask that lies on none, audio, or an array with two or more axes.
func Drawable(output plan.Output) bool {
	isArray := output.Kind == tensor.TensorKind && output.Per == "" && len(output.Parts[0].Shape) >= 2
	return output.Owner == nil && output.Measured == nil && (output.Store != nil || output.Kind == tensor.AudioKind || isArray)
}

// imageTile draws an image with what lies on it.
func (r Row) imageTile(output, view int) Tile {
	parts := r.Outputs[output].Parts
	tile := Tile{picture: picture(r.part(output, view), parts[view])}
	for j, other := range r.Outputs {
		if other.Owner == parts[0] || j == output && parts[view].Kind == tensor.MaskKind {
			r.annotate(&tile, j, view)
		}
	}
	return tile
}

// picture undoes normalize.
func picture(p part, value *plan.Value) *image.RGBA {
	shape, store := append(slices.Clone(p.shape), 1), value.ImageStore()
	height, width, channels := shape[0], shape[1], shape[2]
	pixelStep, planeStep := channels, 1
	if store.Layout == primitive.CHW {
		channels, height, width = shape[0], shape[1], shape[2]
		pixelStep, planeStep = 1, width*height
	}
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	for i := range width * height {
		for c := range 3 {
			channel := c % channels
			level := p.at(i*pixelStep + channel*planeStep)
			if store.Table != nil {
				level = (level*float64(store.Std[channel]) + float64(store.Mean[channel])) * 255
			} else if p.dtype == tensor.Uint16 {
				level /= 257
			}
			img.Pix[4*i+c] = uint8(min(max(math.Round(level), 0), 255))
		}
		img.Pix[4*i+3] = 255
	}
	return img
}

func (r Row) annotate(tile *Tile, output, view int) {
	p := r.part(output, view)
	switch value := r.Outputs[output]; value.Kind {
	case tensor.MaskKind:
		if len(p.data) > 0 && len(p.data)%(len(tile.picture.Pix)/4) == 0 {
			tint(tile.picture, p.data, value.Per != "")
		}
	case tensor.KeypointsKind:
		for point := range slices.Chunk(tensor.View[float32](p.data), 3) {
			if point[2] > 0 {
				tile.points = append(tile.points, [2]float32(point))
			}
		}
	case tensor.BoxesKind:
		labels := slices.IndexFunc(r.Outputs, func(o plan.Output) bool { return o.Per == value.Name && o.DType == tensor.Int64 })
		for row := range p.shape[0] {
			box := markedBox{corners: [4]float32(tensor.View[float32](p.data)[4*row:]), colour: hueOf(row + 1)}
			if box.corners[2] <= box.corners[0] {
				continue // padding
			}
			if labels >= 0 {
				box.name = r.className(int(r.part(labels, view).at(row)))
			}
			tile.boxes = append(tile.boxes, box)
		}
	}
}

// tint colours and outlines each class of a mask, or each of several masks of objects. The background stays, and ignored pixels darken.
func tint(img *image.RGBA, masks []byte, perObject bool) {
	pixels, width := len(img.Pix)/4, img.Rect.Dx()
	reach := (max(width, img.Rect.Dy()) + side - 1) / side // one pixel of the sheet
	for i, label := range masks {
		if label == 0 {
			continue
		}
		colour := hueOf(int(label))
		if perObject {
			colour = hueOf(i/pixels + 1)
		} else if label == 255 {
			colour = color.RGBA{}
		}
		pixel := img.Pix[4*(i%pixels):][:3]
		if onEdge(masks[i-i%pixels:][:pixels], width, i%pixels, reach) {
			pixel[0], pixel[1], pixel[2] = 255, 255, 255
			continue
		}
		for c, level := range [3]uint8{colour.R, colour.G, colour.B} {
			pixel[c] = pixel[c]/2 + level/2
		}
	}
}

// onEdge reports whether a mask has another label at a distance of reach from its pixel i.
func onEdge(mask []byte, width, i, reach int) bool {
	for _, step := range [...]image.Point{{-reach, 0}, {reach, 0}, {0, -reach}, {0, reach}} {
		at := image.Pt(i%width, i/width).Add(step)
		if at.In(image.Rect(0, 0, width, len(mask)/width)) && mask[at.Y*width+at.X] != mask[i] {
			return true
		}
	}
	return false
}

// hueOf steps round the colour wheel by the golden angle, which keeps neighbours apart.
func hueOf(n int) color.RGBA {
	sin, cos := math.Sincos(float64(n) * 2.39996)
	r, g, b := color.YCbCrToRGB(160, uint8(128+110*cos), uint8(128+110*sin))
	return color.RGBA{r, g, b, 255}
}

func (r Row) className(label int) string {
	if label >= 0 && label < len(r.Classes) && r.Classes[label] != "" {
		return r.Classes[label]
	}
	return fmt.Sprint(label)
}

// caption is the label, hard or soft, or else a text, or else the file's name.
func (r Row) caption() string {
	var words []string
	if i := slices.IndexFunc(r.Outputs, func(o plan.Output) bool { return o.Name == "label" && o.Per == "" && len(o.Shape) < 2 }); i >= 0 {
		switch label := r.part(i, 0); {
		case len(label.shape) == 0:
			words = append(words, r.className(int(label.at(0))))
		case label.dtype == tensor.Float32:
			for class := range label.shape[0] {
				if share := label.at(class); share >= 0.1 {
					words = append(words, fmt.Sprintf("%s %.0f%%", r.className(class), 100*share))
				}
			}
		}
	}
	return cmp.Or(strings.Join(append(words, r.Texts...), ", "), path.Base(r.Key))
}
