//go:build linux && !nogpu

package gpu

import (
	"image"
	"structs"

	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/sizing"
)

// These two structs mirror those in kernels/mix.cuh.

// A pairing that opens a cycle has its row remembered, for the one whose partner is opener.
type pairing struct {
	_                   structs.HostLayout
	row, partner, opens int32
}

const opener = -1

type mixJob struct {
	_                         structs.HostLayout
	staging, output           uint64
	pairings, rowLength       uint64 // lengths, and the box, count elements
	count, lineLength, height uint32
	box                       box
	element, blends           uint32
	weight                    float32
}

// stageMix describes a mix, all but its device addresses.
func (s *scheduler) stageMix(mix *primitive.Mix, size extent, store *primitive.Store) mixJob {
	part, pixelLength := image.Rect(0, 0, size.width, size.height), 1
	if !mix.Blends {
		part = part.Intersect(mix.Box)
	}
	if store.Layout == primitive.HWC {
		pixelLength = size.planes
	}
	part.Min.X, part.Max.X = part.Min.X*pixelLength, part.Max.X*pixelLength
	pairings := s.pairer.order(mix.Partners)
	return mixJob{
		pairings: add(s.staging, pairings), count: uint32(len(pairings)),
		rowLength: uint64(size.width * size.height * size.planes), lineLength: uint32(size.width * pixelLength), height: uint32(size.height),
		box: boxOf(part), element: elementCodes[store.DType], blends: flag(mix.Blends), weight: mix.Weight,
	}
}

// pairer orders a mix so that it needs no copy of the batch.
type pairer struct {
	readers  []int // for each row, how many have yet to read it, or done
	pairings []pairing
}

// order lists each row that changes after all that read it. Where rows read one another in a cycle, one is remembered.
func (p *pairer) order(partners []int) []pairing {
	const done = -1
	p.readers, p.pairings = sizing.Resize(p.readers, len(partners)), p.pairings[:0]
	clear(p.readers)
	for _, partner := range partners {
		p.readers[partner]++
	}
	follow := func(row int) {
		for ; p.readers[row] == 0; row = partners[row] {
			p.pairings = append(p.pairings, pairing{row: int32(row), partner: int32(partners[row])})
			p.readers[row] = done
			p.readers[partners[row]]--
		}
	}
	for row := range partners {
		follow(row)
	}
	for row, partner := range partners {
		if first := len(p.pairings); p.readers[row] > 0 && partner != row {
			p.readers[row] = 0
			follow(row)
			p.pairings[first].opens, p.pairings[len(p.pairings)-1].partner = 1, opener
		}
	}
	return p.pairings
}
