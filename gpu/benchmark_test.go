//go:build linux && !nogpu

package gpu

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stoker-ml/stoker/gpu/internal/cuda"
	"github.com/stoker-ml/stoker/internal/kernel"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/primitive"
)

const benchBatch, benchWindow, benchSide = 64, 290, 224

func openHardware(b *testing.B) *backend {
	if !onHardware() {
		b.Skipf("set %s=real on a machine with a GPU", modeVariable)
	}
	device := open(b, classifier(benchBatch))
	b.Cleanup(func() { check(b, device.Close()) })
	return device
}

func reportRate(b *testing.B) {
	b.ReportMetric(float64(b.N*benchBatch)/b.Elapsed().Seconds(), "images/s")
}

// feeder stands in for a CPU worker. A copy takes the place of decoding.
type feeder struct {
	window  pixel.Image
	passes  []primitive.Resample
	own     pixel.Buffer
	scratch kernel.Scratch
}

func newFeeder(window int, filter primitive.Filter) *feeder {
	f := &feeder{window: new(pixel.Buffer).Image(window, window, 3), passes: shrink(window, benchSide)}
	f.passes[0].Filter = filter
	fill(rand.New(rand.NewPCG(1, 0)), f.window)
	return f
}

func (f *feeder) feed(a plan.Assembly, slot int) {
	canvas := a.Canvas(&f.own, f.window.Width, f.window.Height, 3)
	copy(canvas.Pix, f.window.Pix)
	a.Render(&f.scratch, slot, 0, canvas, f.passes)
}

// BenchmarkDeviceStage times batches from Assemble to Release, fed by all cores.
func BenchmarkDeviceStage(b *testing.B) {
	device := openHardware(b)
	feeders := make([]*feeder, runtime.GOMAXPROCS(0))
	for i := range feeders {
		feeders[i] = newFeeder(benchWindow, primitive.Bilinear)
	}
	rows, labels := ascending(benchBatch), make([]byte, 8*benchBatch)
	var inFlight []plan.Delivery
	drainTo := func(n int) {
		for ; len(inFlight) > n; inFlight = slices.Delete(inFlight, 0, 1) {
			_, err := inFlight[0].Wait()
			check(b, err)
			inFlight[0].Release(0)
		}
	}
	batch := func() {
		drainTo(device.spec.Prefetch - 1)
		a, err := device.Assemble(benchBatch)
		check(b, err)
		var taken atomic.Int32
		var workers sync.WaitGroup
		for _, f := range feeders {
			workers.Go(func() {
				for slot := taken.Add(1); slot <= benchBatch; slot = taken.Add(1) {
					f.feed(a, int(slot-1))
				}
			})
		}
		workers.Wait()
		d, err := a.Finish(rows, classifierOutputs(benchBatch, benchSide, labels))
		check(b, err)
		inFlight = append(inFlight, d)
	}
	for range 50 {
		batch()
	}
	for b.Loop() {
		batch()
	}
	drainTo(0)
	reportRate(b)
}

// BenchmarkUpload times the copy of a batch's staging.
func BenchmarkUpload(b *testing.B) {
	timeOnStream(b, newFeeder(benchWindow, primitive.Bilinear), func(w *worker, a *assembly, _ cuda.Memory) error {
		b.SetBytes(int64(a.staging.size()))
		return w.upload(&a.staging)
	})
}

// BenchmarkKernel times the kernel alone.
func BenchmarkKernel(b *testing.B) {
	for _, filter := range []primitive.Filter{primitive.Bilinear, primitive.Bicubic, primitive.Lanczos} {
		for _, window := range []int{160, benchWindow, 440} {
			b.Run(fmt.Sprintf("%s/%d", filter, window), func(b *testing.B) {
				timeOnStream(b, newFeeder(window, filter), func(w *worker, a *assembly, output cuda.Memory) error {
					return a.recipes[0].job.launch(w.backend.render, w.stream, w.input, output)
				})
			})
		}
	}
}

// timeOnStream queues work b.N times and waits once, so the time is the device's.
func timeOnStream(b *testing.B, f *feeder, work func(*worker, *assembly, cuda.Memory) error) {
	device := openHardware(b)
	assembled, err := device.Assemble(benchBatch)
	check(b, err)
	a := assembled.(*assembly)
	defer a.Discard()
	for slot := range benchBatch {
		f.feed(a, slot)
	}
	outputs := classifierOutputs(benchBatch, benchSide, make([]byte, 8*benchBatch))
	check(b, a.stageOutputs(ascending(benchBatch), outputs))

	check(b, device.context.Do(func() error {
		w, output := &worker{backend: device}, cuda.Memory{}
		wait := func() error { return cmp.Or(w.stream.Record(w.finished), w.finished.Wait()) }
		check(b, w.open())
		check(b, cmp.Or(output.Grow(byteSize(outputs[0])), w.upload(&a.staging), work(w, a, output), wait()))
		b.ResetTimer()
		for range b.N {
			check(b, work(w, a, output))
		}
		check(b, wait())
		b.StopTimer()
		return cmp.Or(output.Free(), w.close())
	}))
	reportRate(b)
}
