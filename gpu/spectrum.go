//go:build linux && !nogpu

package gpu

import (
	"fmt"
	"math"
	"slices"
	"structs"
	"sync"

	"github.com/stoker-ml/stoker/gpu/internal/cuda"
	"github.com/stoker-ml/stoker/internal/sizing"
	"github.com/stoker-ml/stoker/internal/spectral"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// These four structs mirror those in kernels/spectrum.cuh.

type matrix struct {
	_           structs.HostLayout
	ends, terms uint64
	rows        int32
}

type blank struct {
	_                  structs.HostLayout
	inTime, first, end uint32
	value              float32
}

type clip struct {
	_                                         structs.HostLayout
	samples, matrices, blanks                 uint64
	length, planes, bins, frames              int32
	size, hop, margin, stages, blankCount     int32
	scale, floor, within, fill                float32
	peak                                      int32
	reflects, magnitudes, banked, logarithmic bool
}

type spectrumJob struct {
	_                                      structs.HostLayout
	staging, scratch, output, clips        uint64
	count, planes, bins, frames, panelRows int32
}

// analyzeThreads is a small block, so that even the longest frames of one fit in little scratch memory.
const analyzeThreads = 64

// spectra is the spectrograms of a batch.
type spectra struct {
	// byOutput has an entry for each slot and view.
	byOutput [][]spectrum
	ordered  []clip

	mutex sync.Mutex
	// filters holds the offset of each list of matrices, which the batch's clips share.
	filters map[filters]uint64
}

type spectrum struct {
	clip
	shape  tensor.Shape
	blanks []blank
	// made holds a spectrogram that the CPU had to make.
	made tensor.Array
}

type filters struct {
	fourier *spectral.Fourier
	bank    *spectral.Matrix
}

func (s *spectra) reset(counts []int, slots int) {
	s.byOutput, s.filters = sizing.Resize(s.byOutput, len(counts)), map[filters]uint64{}
	for output, count := range counts {
		s.byOutput[output] = sizing.Resize(s.byOutput[output], count*slots)
	}
}

func (s *spectra) has(output int) bool {
	return output < len(s.byOutput) && len(s.byOutput[output]) > 0
}

// Analyze stages a clip for the usual order of passes: a transform, a bank, decibels and masks.
// The CPU makes any other recipe, to the same bytes.
func (a *assembly) Analyze(scratch *spectral.Scratch, spectrogram, output int, recipe *spectral.Recipe, fill float32) {
	s, source := &a.spectra.byOutput[output][spectrogram], recipe.Source
	shape := extentOf(recipe.Shape)
	s.shape, s.blanks = append(s.shape[:0], recipe.Shape...), s.blanks[:0]
	s.clip = clip{planes: int32(shape.planes), bins: int32(shape.height), frames: int32(shape.width), fill: fill, peak: math.MinInt32}
	if used, usual := s.describe(recipe.Passes); usual {
		s.length, s.matrices = int32(source.Shape[len(source.Shape)-1]), a.stageFilters(used)
		s.clip.blanks, s.blankCount = add(&a.staging, s.blanks), int32(len(s.blanks))
	} else if len(recipe.Passes) > 0 {
		source = &s.made
		scratch.Run(source, recipe)
	}
	s.samples = add(&a.staging, source.Data)
}

func extentOf(shape tensor.Shape) extent {
	last := len(shape) - 1
	return extent{width: shape[last], height: shape[last-1], planes: shape[:last-1].Elements()}
}

// describe fills in the clip if the passes have the usual order.
func (s *spectrum) describe(passes []spectral.Pass) (used filters, usual bool) {
	if len(passes) == 0 || passes[0].Fourier == nil {
		return used, false
	}
	f, c := passes[0].Fourier, s.clip
	c.size, c.hop, c.margin, c.stages = int32(f.Size), int32(f.Hop), int32(f.Margin), int32(len(f.Stages))
	c.reflects, c.magnitudes, used.fourier, passes = f.Reflects, f.Magnitudes, f, passes[1:]
	if len(passes) > 0 && passes[0].Bank != nil {
		c.banked, used.bank, passes = true, passes[0].Bank, passes[1:]
	}
	if len(passes) > 0 && passes[0].Decibels != nil {
		d := passes[0].Decibels
		c.logarithmic, c.scale, c.floor, c.within, passes = true, d.Scale, d.Floor, d.Range, passes[1:]
	}
	for _, pass := range passes {
		if pass.Mask.End == 0 {
			return used, false
		}
		s.blanks = append(s.blanks, blank{inTime: flag(pass.Mask.InTime), first: uint32(pass.Mask.First), end: uint32(pass.Mask.End), value: pass.Mask.Value})
	}
	s.clip = c
	return used, true
}

func (a *assembly) stageFilters(used filters) uint64 {
	a.spectra.mutex.Lock()
	defer a.spectra.mutex.Unlock()
	if offset, staged := a.spectra.filters[used]; staged {
		return offset
	}
	all := slices.Clone(used.fourier.Stages)
	if used.bank != nil {
		all = append(all, *used.bank)
	}
	matrices := make([]matrix, len(all))
	for i, m := range all {
		matrices[i] = matrix{ends: add(&a.staging, m.Ends), terms: add(&a.staging, m.Terms), rows: int32(m.Rows())}
	}
	a.spectra.filters[used] = add(&a.staging, matrices)
	return a.spectra.filters[used]
}

// stageSpectra describes the making of an output, all but its device addresses.
func (a *assembly) stageSpectra(r *recipe, rows []int, output int, t tensor.Tensor) error {
	all, views := a.spectra.byOutput[output], a.backend.spec.Spectrograms[output]
	padded := t.Shape[len(t.Shape)-len(all[rows[0]*views].shape):]
	size, clips, panelRows := extentOf(padded), a.spectra.ordered[:0], int32(1)
	for _, slot := range rows {
		for i := range views {
			s := &all[slot*views+i]
			if len(padded) > 3 && !slices.Equal(s.shape[1:len(padded)-2], padded[1:len(padded)-2]) {
				return fmt.Errorf("spectrograms of %v cannot be padded to %v on a GPU; give their last step device: cpu", s.shape, padded)
			}
			clips, panelRows = append(clips, s.clip), max(panelRows, s.size+2, min(s.stages, 1)*s.bins)
		}
	}
	a.spectra.ordered = clips
	r.spectrum = spectrumJob{
		clips: add(&a.staging, clips), count: int32(len(clips)),
		planes: int32(size.planes), bins: int32(size.height), frames: int32(size.width), panelRows: panelRows,
	}
	blockBytes := analyzeThreads * 2 * int(panelRows) * tensor.Float32.Size()
	blocks := min(sizing.CeilDiv(len(clips)*size.planes*size.width, analyzeThreads), max(a.backend.maxScratch/blockBytes, 1))
	r.analyze, r.finish, r.scratch = cuda.Grid{X: blocks, Y: 1, Z: 1, Threads: analyzeThreads}, gridOf(t.Shape.Elements(), 1), blocks*blockBytes
	return nil
}
