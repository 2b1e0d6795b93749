//go:build linux && !nogpu

package gpu

import (
	"cmp"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stoker-ml/stoker/gpu/internal/cuda"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/primitive"
)

const benchBatch = 64

// onWorkloads runs a benchmark for each workload. An operation is one batch.
func onWorkloads(b *testing.B, body func(*testing.B, *backend, *feeder)) {
	if !onHardware() {
		b.Skipf("set %s=real on a machine with a GPU", modeVariable)
	}
	workloads := map[string]workload{
		"bilinear": resizing(290, primitive.Bilinear), "bilinear-440": resizing(440, primitive.Bilinear),
		"bicubic": resizing(290, primitive.Bicubic), "lanczos": resizing(290, primitive.Lanczos),
		"randaug": randAugment, "dino": dino,
	}
	for _, name := range slices.Sorted(maps.Keys(workloads)) {
		b.Run(name, func(b *testing.B) {
			f := workloads[name].feeder(benchBatch)
			device := open(b, f.spec)
			body(b, device, f)
			b.ReportMetric(float64(b.N*benchBatch)/b.Elapsed().Seconds(), "images/s")
			check(b, device.Close())
		})
	}
}

// BenchmarkDeviceStage times batches from Assemble to Release, fed by all cores.
func BenchmarkDeviceStage(b *testing.B) {
	onWorkloads(b, func(b *testing.B, device *backend, f *feeder) {
		desks, rows := make([]desk, runtime.GOMAXPROCS(0)), ascending(benchBatch)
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
			for i := range desks {
				workers.Go(func() {
					for slot := taken.Add(1); slot <= benchBatch; slot = taken.Add(1) {
						f.feed(&desks[i], a, int(slot-1))
					}
				})
			}
			workers.Wait()
			d, err := a.Finish(rows, slices.Clone(f.outputs), f.mixes)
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
	})
}

// BenchmarkHost times the CPU's share on one core, with the copy that stands in for decoding.
func BenchmarkHost(b *testing.B) {
	onWorkloads(b, func(b *testing.B, device *backend, f *feeder) {
		a, rows, d := f.assemble(b, device), ascending(benchBatch), new(desk)
		defer a.Discard()
		for b.Loop() {
			a.reset(device, benchBatch)
			for slot := range benchBatch {
				f.feed(d, a, slot)
			}
			check(b, a.stageOutputs(rows, f.outputs, f.mixes))
		}
	})
}

// BenchmarkUpload times the copy of a batch's staging.
func BenchmarkUpload(b *testing.B) {
	timeOnStream(b, func(b *testing.B, w *worker, a *assembly, _ cuda.Memory) {
		b.SetBytes(int64(a.staging.size()))
		check(b, w.upload(&a.staging))
	})
}

// BenchmarkKernels times the launches alone.
func BenchmarkKernels(b *testing.B) {
	timeOnStream(b, func(b *testing.B, w *worker, a *assembly, output cuda.Memory) {
		for i := range a.recipes {
			check(b, w.produce(&a.recipes[i], output))
		}
	})
}

// timeOnStream queues work b.N times and waits once, so the time is the device's.
func timeOnStream(b *testing.B, work func(*testing.B, *worker, *assembly, cuda.Memory)) {
	onWorkloads(b, func(b *testing.B, device *backend, f *feeder) {
		a := f.assemble(b, device)
		defer a.Discard()
		check(b, a.stageOutputs(ascending(benchBatch), f.outputs, f.mixes))
		check(b, device.context.Do(func() error {
			w, output := &worker{backend: device}, cuda.Memory{}
			wait := func() error { return cmp.Or(w.stream.Record(w.finished), w.finished.Wait()) }
			check(b, cmp.Or(w.open(), output.Grow(newDelivery(device, f.outputs).size), w.fitScratch(a.recipes), w.upload(&a.staging)))
			work(b, w, a, output)
			check(b, wait())
			b.ResetTimer()
			for range b.N {
				work(b, w, a, output)
			}
			check(b, wait())
			b.StopTimer()
			return cmp.Or(output.Free(), w.close())
		}))
	})
}
