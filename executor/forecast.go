package executor

import (
	"cmp"
	"math"
	"sync/atomic"

	"github.com/stoker-ml/stoker/internal/meter"
)

// An image's header tells how much memory it will need. What the steps will make of a clip or an array
// is known only afterwards, so its claim on the memory for large samples is a forecast.

// firstGrowth is about what compressed sound comes to, once decoded and copied by a step or two.
const firstGrowth = 16

// forecast is what the workers have seen of the samples' arrays.
type forecast struct {
	// growth has the bits of a float32: the latest large sample's arrays, as a multiple of its first step's input.
	growth atomic.Uint32
	// largest is the most that one sample's arrays took since the advisor last asked.
	largest atomic.Int64
}

func (f *forecast) need(input int) int64 {
	const beyondAnyLimit = 1 << 42
	return int64(min(float32(input)*cmp.Or(math.Float32frombits(f.growth.Load()), firstGrowth), beyondAnyLimit))
}

// claimAhead waits for room before a sample's first step runs on an input of the given size.
func (w *workspace) claimAhead(input int) (err error) {
	if w.hasImages || w.firstInput > 0 {
		return nil
	}
	w.firstInput = input
	if w.held, err = w.memory.admit(w.ctx, w.memory.forecast.need(input)); w.held > 0 {
		w.clock.lap(meter.Memory)
	}
	return err
}

// correctForecast learns from a finished sample.
func (w *workspace) correctForecast() {
	forecast, bytes := &w.memory.forecast, int64(w.arrayBytes())
	if bytes > forecast.largest.Load() {
		forecast.largest.Store(bytes)
	}
	if w.held > 0 && w.firstInput > 0 {
		forecast.growth.Store(math.Float32bits(float32(bytes) / float32(w.firstInput)))
		w.outgrown = w.outgrown || !w.memory.fitsShare(bytes)
	}
}

// arrayBytes is the size of all that has been read or computed of this sample.
func (w *workspace) arrayBytes() (bytes int) {
	for i := range w.cells {
		if c := &w.cells[i]; c.described && !c.pending() && c.loan == nil {
			bytes += len(c.array.Data)
		}
	}
	return bytes
}
