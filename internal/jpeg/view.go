package jpeg

import (
	"image"

	"github.com/stoker-ml/stoker/internal/sizing"
)

// view is the part of a frame that a window needs, at the size at which it is decoded.
type view struct {
	window    image.Rectangle
	mcus      image.Rectangle
	mcuHeight int // in pixels
	model     colorModel
	count     int
	planes    [maxComponents]planeView
}

// planeView is a component at the size at which it is decoded.
type planeView struct {
	h, v             int  // blocks in an MCU
	blockSize        int  // samples along a block's side
	width, height    int  // samples in the whole image
	xScale, yScale   int  // pixels for each sample
	xSmooth, ySmooth bool // whether samples are interpolated, not repeated
}

func newView(f *frame, window image.Rectangle, reduce int) view {
	size := 8 / reduce
	v := view{window: window, mcuHeight: f.v * size, model: f.model, count: f.count}
	for i := range f.count {
		c := &f.components[i]
		p := planeView{h: c.h, v: c.v, blockSize: size, xScale: f.h / c.h, yScale: f.v / c.v}
		for p.blockSize < 8 && p.xScale%2 == 0 && p.yScale%2 == 0 { // reducing less beats enlarging afterwards
			p.blockSize, p.xScale, p.yScale = 2*p.blockSize, p.xScale/2, p.yScale/2
		}
		p.width, p.height = sizing.CeilDiv(f.width, reduce*p.xScale), sizing.CeilDiv(f.height, reduce*p.yScale)

		// libjpeg-turbo interpolates only by two, and across only in rows of more than two samples.
		smooth := size > 1 && p.xScale <= 2 && p.yScale <= 2 && (p.xScale == 1 || p.width > 2)
		p.xSmooth, p.ySmooth = smooth && p.xScale == 2, smooth && p.yScale == 2
		v.planes[i] = p

		var needed image.Rectangle
		needed.Min.X, needed.Max.X = mcuSpan(window.Min.X, window.Max.X, p.xScale, p.xSmooth, p.width, p.h*p.blockSize)
		needed.Min.Y, needed.Max.Y = mcuSpan(window.Min.Y, window.Max.Y, p.yScale, p.ySmooth, p.height, p.v*p.blockSize)
		v.mcus = v.mcus.Union(needed)
	}
	return v
}

// mcuSpan returns the MCUs along one axis whose samples make the pixels from start up to end.
func mcuSpan(start, end, scale int, smooth bool, samples, samplesPerMCU int) (first, limit int) {
	if smooth {
		start, end = max(start-1, 0), end+1
	}
	return start / scale / samplesPerMCU, min((end-1)/scale, samples-1)/samplesPerMCU + 1
}
