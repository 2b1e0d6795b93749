//go:build linux && cgo && !nogpu

package gpu

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	_ "github.com/stoker-ml/stoker/gpu/nvml"
	"github.com/stoker-ml/stoker/internal/meter"
	"github.com/stoker-ml/stoker/internal/primitive"
)

func TestNVMLIsMatchedByUUID(t *testing.T) {
	skipOnHardware(t)
	for name, c := range map[string]struct {
		setting string
		want    *meter.NVML
	}{
		"whole":  {"SIMCUDA_MIG=0", &meter.NVML{MemoryFree: 3 << 30, Utilization: 0.25, Celsius: 45}},
		"slice":  {"SIMCUDA_MIG=1", &meter.NVML{MemoryFree: 3 << 30, Celsius: 45}},
		"lost":   {"SIMCUDA_FAIL=nvmlDeviceGetMemoryInfo:1:15", &meter.NVML{Utilization: 0.25, Celsius: 45, Problem: "GPU is lost (simulated)"}},
		"broken": {"SIMCUDA_FAIL=nvmlInit:1:18", nil},
	} {
		t.Run(name, func(t *testing.T) {
			simulated(t, func() {
				b := open(t, classifier(2))
				check(t, deliver(t, b, 1, 12, 8))
				if got := b.Stats().NVML; fmt.Sprint(got) != fmt.Sprint(c.want) {
					t.Errorf("got %+v, want %+v", got, c.want)
				}
				check(t, b.Close())
			}, "SIMCUDA_FIRST=5", c.setting)
		})
	}
}

func TestWorkersKeepNearTheDeviceIfThatLeavesThemRoom(t *testing.T) {
	skipOnHardware(t)
	mask := func() (set unix.CPUSet) {
		check(t, unix.SchedGetaffinity(0, &set))
		return set
	}
	allowed, inside, outside := mask(), 0, 0
	if allowed.Count() < 2 {
		t.Skip("this test needs two CPUs")
	}
	for !allowed.IsSet(inside) {
		inside++
	}
	for allowed.IsSet(outside) {
		outside++
	}
	for name, c := range map[string]struct{ near, workers, ranks, mig, want int }{
		"near": {inside, 1, 1, 0, 1}, "slice": {inside, 1, 1, 1, 1},
		"forbidden": {outside, 1, 1, 0, 0}, "workers": {inside, 2, 1, 0, 0}, "ranks": {inside, 1, 2, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			simulated(t, func() {
				spec := classifier(2)
				spec.Workers, spec.RanksOnCores = c.workers, c.ranks
				b := open(t, spec)
				check(t, deliver(t, b, 1, 12, 8))
				for range 20 {
					var goroutines sync.WaitGroup
					goroutines.Go(func() {
						b.Settle()
						if set := mask(); set != allowed && (c.want == 0 || set.Count() != 1 || !set.IsSet(inside)) {
							t.Errorf("a worker has the mask %x", set)
						} else if set != allowed {
							c.want = -1
						}
					})
					goroutines.Wait()
					goroutines.Go(func() {
						if runtime.Gosched(); mask() != allowed {
							t.Error("a worker's affinity has leaked")
						}
					})
					goroutines.Wait()
				}
				if c.want == 1 {
					t.Error("no worker was pinned")
				}
				check(t, b.Close())
			}, fmt.Sprint("SIMCUDA_NEAR_CPU=", c.near), fmt.Sprint("SIMCUDA_MIG=", c.mig))
		})
	}
}

func TestStreamWorkersComeAndGoUnderLoad(t *testing.T) {
	onAnyDriver(t, func() {
		b := open(t, classifier(2))
		for seed, count := range []int{1, maxStreamWorkers, 2, 4} {
			d, want, err := submit(b, uint64(seed), 20, 16)
			check(t, err)
			check(t, b.SetStreams(count))
			check(t, verify(t, d, want))
			d.Release(0)
			if got := b.Stats().Streams; !slices.Equal(got, slices.Repeat([]meter.StreamState{meter.Ready}, count)) {
				t.Errorf("asked for %d, and got %v", count, got)
			}
		}
		check(t, b.Drain())
		b.Economize(2)
		if got := b.Stats().Streams; !slices.Equal(got, []meter.StreamState{meter.Recovering, meter.Recovering}) {
			t.Errorf("short of memory, the workers are %v", got)
		}
		check(t, b.Resume())
		check(t, deliver(t, b, 9, 20, 16))
		check(t, b.Close())
	})
}

func TestPinsDecideTheCPUsShare(t *testing.T) {
	onAnyDriver(t, func() {
		b := open(t, classifier(1))
		a := &assembly{backend: b, slots: 1}
		for _, c := range []struct {
			window int
			place  primitive.Place
			want   int
		}{{20, primitive.Anywhere, 0}, {20, primitive.OnCPU, 1}, {200, primitive.Anywhere, 1}, {200, primitive.OnDevice, 0}} {
			passes := shrink(c.window, 16)
			passes[0].Place = c.place
			if got := a.cpuShare(passes, 3, false); got != c.want {
				t.Errorf("%+v: the CPU runs %d passes", c, got)
			}
		}
		check(t, b.Close())
	})
}
