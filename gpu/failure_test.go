//go:build linux && !nogpu

package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/kernel"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/plan"
)

func expect(t *testing.T, err error, reason fault.Reason, text string) {
	t.Helper()
	if err == nil || fault.ReasonOf(err) != reason || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got %s: %v\nwant %s, in one line with %q", fault.ReasonOf(err), err, reason, text)
	}
}

func TestOpenSaysWhyThereIsNoGPU(t *testing.T) {
	skipOnHardware(t)
	broken := t.TempDir()
	check(t, os.WriteFile(filepath.Join(broken, "libcuda.so.1"), nil, 0o644))
	for name, c := range map[string]struct{ setting, want string }{
		"driver":   {"LD_LIBRARY_PATH=" + broken, "the NVIDIA driver does not load: "},
		"version":  {"SIMCUDA_VERSION=11080", "too old: it supports CUDA 11.8"},
		"mismatch": {"SIMCUDA_FAIL=cuInit:1:803", "did not start: cuInit: CUDA_ERROR_SYSTEM_DRIVER_MISMATCH: the library"},
		"unnamed":  {"SIMCUDA_FAIL=cuInit:1:35", "cuInit: CUDA error 35"},
		"stub":     {"SIMCUDA_STUB=1", "no NVIDIA driver: "},
		"device":   {"SIMCUDA_DEVICES=0", "no CUDA device"},
		"ordinal":  {"SIMCUDA_DEVICES=1", "there is no cuda:1"},
		"age":      {"SIMCUDA_GENERATION=6", "cuda:1: the GPU is too old"},
	} {
		t.Run(name, func(t *testing.T) {
			simulated(t, func() {
				_, err := Open(1, classifier(1))
				expect(t, err, fault.Internal, c.want)
			}, "SIMCUDA_DEVICES=2", c.setting)
		})
	}
}

// run takes batches that grow through a back end, several at a time, and returns its first error.
func run(t *testing.T) (err error) {
	opened, err := Open(0, classifier(2))
	if err != nil {
		return err
	}
	b := opened.(*backend)
	for round := 0; round < 4 && err == nil; round++ {
		wants := map[plan.Delivery][][]byte{}
		for seed := range uint64(b.spec.Prefetch) {
			d, want, failure := submit(b, seed, 12<<round, 8<<round)
			if err = cmp.Or(err, failure); failure == nil {
				wants[d] = want
			}
		}
		for d, want := range wants {
			err = cmp.Or(err, verify(t, d, want))
			d.Release(0)
		}
	}
	if _, later := b.Assemble(1); err != nil && later == nil {
		t.Error("the back end carries on after a failure")
	}
	return cmp.Or(err, b.Close())
}

// Each call fails in turn. The error must come out, and nothing may hang, leak or be freed while in use.
func TestEveryCallMayFail(t *testing.T) {
	skipOnHardware(t)
	for function, ordinals := range map[string][]int{
		"cuDeviceGetName": {1}, "cuDeviceGetUuid": {1},
		"cuDeviceGet": {1}, "cuDeviceGetAttribute": {1}, "cuDeviceTotalMem": {1}, "cuDevicePrimaryCtxRetain": {1},
		"cuModuleLoadData": {1}, "cuModuleGetFunction": {1}, "cuCtxPushCurrent": {1, 2, 5, 7},
		"cuStreamCreate": {1, 3}, "cuEventCreate": {1, 4, 7},
		"cuMemHostAlloc": {1, 4}, "cuMemAlloc": {1, 2, 9}, "cuMemcpyHtoDAsync": {1, 6}, "cuMemcpyDtoDAsync": {6},
		"cuStreamWaitEvent": {6}, "cuLaunchKernel": {1, 6}, "cuEventRecord": {1, 2, 9}, "cuEventQuery": {1},
		"cuEventSynchronize": {1, 2, 3}, "cuMemcpyDtoH": {2}, "cuThreadExchangeStreamCaptureMode": {1, 3},
	} {
		for _, n := range ordinals {
			t.Run(fmt.Sprintf("%s_%d", function, n), func(t *testing.T) {
				simulated(t, func() {
					err := run(t)
					expect(t, err, fault.OutOfMemory, "cuda:0: "+function)
				}, fmt.Sprintf("SIMCUDA_FAIL=%s:%d:2", function, n))
			})
		}
	}
}

func TestALostDeviceSaysWhatTheDriverSaid(t *testing.T) {
	skipOnHardware(t)
	for _, function := range []string{"cuMemcpyHtoDAsync", "cuLaunchKernel", "cuEventSynchronize", "cuEventRecord", "cuMemcpyDtoH"} {
		t.Run(function, func(t *testing.T) {
			simulated(t, func() {
				expect(t, run(t), fault.DeviceLost, "CUDA_ERROR_ILLEGAL_ADDRESS: a kernel used a bad address")
			}, "SIMCUDA_FAIL="+function+":9:700")
		})
	}
}

func TestARefusedStreamFailsTheNextBatch(t *testing.T) {
	simulated(t, func() {
		b := open(t, classifier(2))
		check(t, deliver(t, b, 1, 12, 8)) // the stream worker records two events, and Release the third
		expect(t, deliver(t, b, 2, 12, 8), fault.Internal, "cuEventRecord: CUDA_ERROR_INVALID_HANDLE")
		check(t, b.Close())
	}, "SIMCUDA_FAIL=cuEventRecord:3:400")
}

func TestResumingMayBeTriedAgainAfterAWantOfMemory(t *testing.T) {
	simulated(t, func() {
		b := open(t, classifier(2))
		check(t, b.Drain())
		if err := b.Resume(); !errors.Is(err, plan.ErrNoRoom) {
			t.Fatalf("got %v, want a lack of room", err)
		}
		check(t, b.Resume())
		check(t, deliver(t, b, 1, 12, 8))
		check(t, b.Close())
	}, fmt.Sprintf("SIMCUDA_FAIL=cuStreamCreate:%d:2", streamWorkers+1))
}

// hoard keeps batches of 96.25 KiB until the back end refuses one.
func hoard(b *backend) (kept []plan.Delivery, err error) {
	for {
		d, _, err := submit(b, 0, 64, 64)
		if err != nil {
			return kept, err
		}
		kept = append(kept, d)
		if _, err := d.Wait(); err != nil {
			return kept, err
		}
	}
}

func TestUnreleasedBatchesReachACap(t *testing.T) {
	skipOnHardware(t)
	for name, c := range map[string]struct{ memory, want int }{
		"share":   {8 << 20, 20},
		"minimum": {1 << 20, 8},
	} {
		t.Run(name, func(t *testing.T) {
			simulated(t, func() {
				b := open(t, classifier(2))
				check(t, b.SetStreams(1)) // each has scratch memory, which counts too
				kept, err := hoard(b)
				expect(t, err, fault.OutOfMemory, "call Release")
				if len(kept) != c.want {
					t.Errorf("kept %d batches, want %d", len(kept), c.want)
				}
				for _, d := range kept {
					d.Release(0)
				}
				check(t, deliver(t, b, 1, 64, 64))
				check(t, b.Close())
			}, fmt.Sprint("SIMCUDA_MEMORY=", c.memory))
		})
	}
}

func TestAFullDeviceSaysWhatIsUnreleased(t *testing.T) {
	simulated(t, func() {
		b := open(t, classifier(2))
		kept, err := hoard(b)
		expect(t, err, fault.OutOfMemory, "CUDA_ERROR_OUT_OF_MEMORY: memory ran out (simulated) (4 unreleased batches take 385 KiB")
		for _, d := range kept {
			d.Release(0)
		}
		check(t, b.Close())
	}, "SIMCUDA_MEMORY=480000")
}

func TestFinishRefusesSizesThatDisagree(t *testing.T) {
	simulated(t, func() {
		b := open(t, classifier(2))
		for _, sides := range [][]int{{8}, {8, 9}, {9, 9}} {
			a, err := b.Assemble(2)
			check(t, err)
			for slot, side := range sides {
				a.Render(new(kernel.Scratch), slot, 0, a.Canvas(new(pixel.Buffer), 12, 12, 3), shrink(12, side))
			}
			_, err = a.Finish(ascending(2), classifierOutputs(2, 8, make([]byte, 16)), nil)
			expect(t, err, fault.Internal, "not rendered at the size of the batch")
		}
		check(t, b.Close())
	})
}
