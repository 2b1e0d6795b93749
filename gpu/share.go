//go:build linux && !nogpu

package gpu

import (
	"image"

	"github.com/stoker-ml/stoker/internal/kernel"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/primitive"
)

// These bound pinned memory and the traffic on the bus. Past them the CPU does more, to the same bytes.
const (
	// sharedShrink is plan.MaxShrink for a window that is staged already, because it feeds several images.
	sharedShrink = 64
	// meanShrink is the same for the whole of a batch that stages more than smallBatch bytes.
	meanShrink = 4
	smallBatch = 8 << 20
)

func (a *assembly) Canvas(own *pixel.Buffer, width, height, channels int) pixel.Image {
	size, sampleArea := pixel.Size(width, height, channels), a.backend.sampleArea()
	room := min(len(a.staging.pinned), a.budget(sampleArea*channels)) - a.staging.size()
	if a.backend.spec.PinsToCPU || width*height > plan.MaxShrink*sampleArea || size > min(room, maxElements) {
		return own.Image(width, height, channels)
	}
	_, memory := a.staging.reserve(size)
	return pixel.Layout(memory, width, height, channels)
}

// budget is how many bytes of windows to stage, for samples whose images come to the given size.
func (a *assembly) budget(sampleSize int) int { return max(meanShrink*sampleSize*a.slots, smallBatch) }

// sampleArea is the most pixels that a sample's images have had, by which a window is judged.
func (b *backend) sampleArea() (total int) {
	for output, store := range b.spec.Stores {
		total += int(b.imageAreas[output].Load()) * viewsOf(store)
	}
	return total
}

func (b *backend) noteArea(output, area int) {
	if int64(area) > b.imageAreas[output].Load() {
		b.imageAreas[output].Store(int64(area)) // a later sample makes up for a lost race
	}
}

// handOver does the CPU's share of the passes, and returns where its result is staged, and the passes that are left.
// The region may start before the staged memory, since only what the first pass reads is copied.
func (a *assembly) handOver(scratch *kernel.Scratch, source pixel.Image, passes []primitive.Pass) (region, []primitive.Pass) {
	offset, staged := a.staging.locate(source.Pix)
	share := a.cpuShare(passes, source.Channels, staged)
	if staged && share == 0 {
		return stagedRegion(offset, source), passes
	}
	if share > 0 {
		source, passes = scratch.Run(source, passes[:share]), passes[share:]
	}
	if len(passes) == 0 || passes[0].Kind != primitive.KindResample {
		return a.copyIn(source), passes
	}
	reach := passes[0].Resample.Reach()
	part := a.copyIn(source.Crop(reach))
	part.offset -= part.distanceTo(reach.Min)
	return part, passes
}

// cpuShare is how many passes the CPU runs: those up to the last that reads a huge image,
// those that the device's scratch memory has no room for, and more while the staging is over its budget.
// Pins come before all of these but the scratch memory.
func (a *assembly) cpuShare(passes []primitive.Pass, planes int, staged bool) (share int) {
	levels, _ := primitive.SplitStored(passes)
	outputArea, scratch := area(levels[len(levels)-1].Size()), 0
	least, most := primitive.CPUShare(levels)
	for share = len(levels); share > least; share-- {
		input, shrink := inputOf(levels, share-1), plan.MaxShrink
		if share == 1 && staged {
			shrink = sharedShrink
		}
		scratch += scratchBound(&levels[share-1], input, planes)
		if share <= most && area(input) > shrink*outputArea || scratch > a.backend.maxScratch {
			break
		}
	}
	if share == 0 && staged {
		return 0
	}
	room := a.budget(a.backend.sampleArea()*planes) - a.staging.size()
	for share < most && area(inputOf(levels, share)) > max(outputArea, room/planes) {
		share++
	}
	return share
}

// inputOf is the size of the image that a pass is given. For the first, only the part that it reads counts.
func inputOf(passes []primitive.Pass, i int) image.Point {
	if i == 0 {
		return passes[0].Resample.Reach().Size()
	}
	return passes[i-1].Size()
}

func area(size image.Point) int { return size.X * size.Y }

func (a *assembly) copyIn(source pixel.Image) region {
	offset, memory := a.staging.reserve(pixel.Size(source.Width, source.Height, source.Channels))
	staged := pixel.Layout(memory, source.Width, source.Height, source.Channels)
	pixel.Copy(staged, source)
	return stagedRegion(offset, staged)
}

func stagedRegion(offset int, m pixel.Image) region {
	return region{
		place: inStaging, offset: uint64(offset), stride: uint32(m.Stride), planeStride: uint64(m.PlaneStride),
		width: int32(m.Width), height: int32(m.Height),
	}
}
