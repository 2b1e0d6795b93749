//go:build linux && !nogpu

package engine_test

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ebitengine/purego"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/internal/meter"
	"github.com/stoker-ml/stoker/internal/simcuda"
)

// onSimulator reports whether this process has the simulated driver. If not, it runs the test again in one that does.
func onSimulator(t *testing.T, settings ...string) bool {
	if os.Getenv("SIMCUDA_DEVICES") != "" {
		return true
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.timeout=1m", "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	child.Env = slices.Concat(os.Environ(), simcuda.Env(t), []string{"SIMCUDA_DEVICES=1", "GORACE=atexit_sleep_ms=0"}, settings)
	if output, err := child.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("--- PASS: "+t.Name()+" ")) {
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}

var onGPU = engine.Device("cuda")

// allocated is what the driver says has been taken of device 0, while a loader holds its context.
func allocated() int {
	driver := get(purego.Dlopen("libcuda.so.1", purego.RTLD_NOW))
	var retain func(*uintptr, int32) int32
	var push func(uintptr) int32
	var release func(int32) int32
	var pop func(*uintptr) int32
	var info func(free, total *int) int32
	for name, function := range map[string]any{
		"cuDevicePrimaryCtxRetain": &retain, "cuCtxPushCurrent_v2": &push, "cuMemGetInfo_v2": &info, "cuCtxPopCurrent_v2": &pop, "cuDevicePrimaryCtxRelease_v2": &release,
	} {
		purego.RegisterLibFunc(function, driver, name)
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var context uintptr
	var free, total int
	if retain(&context, 0)|push(context)|info(&free, &total)|pop(&context)|release(0) != 0 {
		panic("the driver refused")
	}
	return total - free
}

func wantStreams(t *testing.T, loader *engine.Loader, state meter.StreamState) {
	t.Helper()
	wantEqual(t, "the stream workers", slices.Compact(loader.Stats().GPU.Streams), []meter.StreamState{state})
}

func TestDrainingFreesTheDeviceAndLosesNothing(t *testing.T) {
	if !onSimulator(t) {
		return
	}
	pipeline := load(dataset(t, 22, 16), augmenting)
	loader, unbroken := open(t, pipeline, onGPU), open(t, pipeline)
	for round := range 3 {
		var got [][]row
		for batch, err := range loader.Epoch(t.Context()) {
			must(err)
			wantStreams(t, loader, meter.Ready)
			if round == 2 { // a batch stays valid through a drain
				must(loader.Drain())
			}
			got = append(got, rowsOf(batch))
			batch.Release()
			if round < 2 {
				must(loader.Drain())
				wantEqual(t, "device memory", []int{allocated(), int(loader.Stats().GPU.MemoryHeld)}, []int{0, 0})
			}
			wantStreams(t, loader, meter.Draining)
			if round == 1 {
				must(loader.Resume())
				wantStreams(t, loader, meter.Ready)
			}
		}
		wantEqual(t, "batches", got, epoch(t, unbroken))
	}
}

func TestAnotherGoroutineMayDrainAStreamThatComesOnce(t *testing.T) {
	if !onSimulator(t) {
		return
	}
	folder := dataset(t, 60, 8)
	pipeline, samples, opened := load(folder, inOrder), readAll(folder, 60), 0
	loader := open(t, pipeline, onGPU, engine.FromStream(func(ctx context.Context, epoch int) iter.Seq2[engine.Sample, error] {
		opened++
		return samples.stream(ctx, epoch)
	}))
	var draining sync.WaitGroup
	var got [][]row
	for batch, err := range loader.Epoch(t.Context()) {
		must(err)
		got = append(got, rowsOf(batch))
		batch.Release()
		if draining.Wait(); len(got)%2 == 0 {
			must(loader.Drain())
		}
		draining.Go(func() { must(loader.Drain()); must(loader.Resume()) })
	}
	draining.Wait()
	must(loader.Close())
	wantEqual(t, "times opened", opened, 1)
	wantEqual(t, "batches", got, epoch(t, open(t, pipeline, engine.FromStream(samples.stream))))
}

// large makes batches of 192 KiB.
var large = strings.Replace(augmenting, "size: 8", "size: 128", 1)

func TestPrefetchShrinksBeforeTheRunEnds(t *testing.T) {
	for name, c := range map[string]struct{ driver, limit string }{
		"full":   {"SIMCUDA_MEMORY=600000", "auto"},
		"once":   {"SIMCUDA_FAIL=cuMemAlloc:5:2", "auto"},
		"pinned": {"SIMCUDA_FAIL=cuMemHostAlloc:2:2", "auto"},
		"event":  {"SIMCUDA_FAIL=cuEventCreate:8:2", "auto"},
		"limit":  {"SIMCUDA_DELAY=0", "600kB"},
	} {
		t.Run(name, func(t *testing.T) {
			if !onSimulator(t, c.driver) {
				return
			}
			pipeline := load(dataset(t, 40, 16), large)
			loader := open(t, pipeline, onGPU, engine.Setting("prefetch", 8), engine.Setting("device_memory_limit", c.limit))
			var got [][]row
			var kept *engine.Batch // so that one block cannot serve all, however fast the trainer is
			for batch, err := range loader.Epoch(t.Context()) {
				must(err)
				if held := allocated(); c.limit != "auto" && held > 600_000 {
					t.Errorf("%d bytes are allocated", held)
				}
				if got = append(got, rowsOf(batch)); kept == nil {
					kept = batch
					for stats := loader.Stats(); stats.Trainer.Depth < 8 && stats.Workers.Depth > 0; stats = loader.Stats() {
						runtime.Gosched()
					}
				} else {
					batch.Release()
				}
			}
			kept.Release()
			wantEqual(t, "batches", got, epoch(t, open(t, pipeline)))
			if stats := loader.Stats(); slices.Contains(stats.GPU.Streams, meter.Failed) || stats.GPU.Recoveries == 0 || stats.Settings.Prefetch > 4 {
				t.Errorf("the prefetch depth is %d on %+v", stats.Settings.Prefetch, stats.GPU)
			}
		})
	}
}

func TestARunThatHoardsEndsAndMayBeRestored(t *testing.T) {
	if !onSimulator(t) {
		return
	}
	pipeline := load(dataset(t, 20, 16), large)
	loader := open(t, pipeline, onGPU, engine.Setting("device_memory_limit", "700kB"))
	var kept []*engine.Batch
	var failure error
	for batch, err := range loader.Epoch(t.Context()) {
		if failure = err; err == nil {
			kept = append(kept, batch)
		}
	}
	wantReason(t, failure, engine.OutOfMemory, "Release", "device_memory_limit")
	for _, batch := range kept {
		batch.Release()
	}
	must(loader.Restore(loader.State()))
	var rest [][]row
	for batch, err := range loader.Epoch(t.Context()) {
		must(err)
		rest = append(rest, rowsOf(batch))
		batch.Release()
	}
	wantEqual(t, "the rest", rest, epoch(t, open(t, pipeline))[len(kept):])
}

func TestALostDeviceGivesAPositionAndNeverMoves(t *testing.T) {
	if !onSimulator(t, "SIMCUDA_DEVICES=2", "SIMCUDA_FAIL=cuLaunchKernel:5:719") {
		return
	}
	loader := open(t, load(dataset(t, 40, 16), augmenting), engine.Device("auto"), engine.Setting("prefetch", 1), engine.LocalRank(1, 2))
	var err error
	offset := 0
	for batch, failure := range loader.Epoch(t.Context()) {
		if err = failure; err == nil { // it is not copied, since the next batch may have lost the device by now
			offset += batch.Len()
			batch.Release()
		}
	}
	wantReason(t, err, engine.DeviceLost, "cuda:1", "CUDA_ERROR_LAUNCH_FAILED", fmt.Sprintf("epoch 0, offset %d", offset))
	wantStreams(t, loader, meter.Failed)
	wantReason(t, loader.Drain(), engine.DeviceLost)
	wantReason(t, loader.Resume(), engine.DeviceLost)
	must(loader.Restore(loader.State()))
	_, err = tryEpoch(t, loader)
	wantReason(t, err, engine.DeviceLost, "CUDA_ERROR_LAUNCH_FAILED")
	wantEqual(t, "the device", loader.Device(), "cuda:1")
}

func pinned(folder string, devices ...any) (*engine.Pipeline, error) {
	return engine.Parse(fmt.Sprintf(`
source: {op: file_list, files: `+filepath.Join(folder, "list.txt")+`}
batch_size: 4
graph:
  - {op: decode_image, device: %s}
  - {op: random_resized_crop, size: 8, device: %s}
  - {op: flip, p: 0.5, device: %s}
  - {op: color_jitter, brightness: 0.3, hue: 0.1, device: %s}
outputs: [image, label]
`, devices...))
}

func TestPinsMoveWorkAndChangeNoByte(t *testing.T) {
	if !onSimulator(t) {
		return
	}
	folder := dataset(t, 8, 64)
	free := open(t, get(pinned(folder, "auto", "auto", "auto", "auto")), engine.Device("cpu"))
	want := epoch(t, free)
	for places, devices := range map[string][]any{
		"cpu cpu cpu cuda:0":       {"cpu", "cpu", "auto", "auto"},
		"cpu cpu cuda:0 cuda:0":    {"auto", "cpu", "cuda", "auto"},
		"cpu cpu cpu cpu":          {"auto", "auto", "auto", "cpu"},
		"cpu cuda:0 cuda:0 cuda:0": {"auto", "cuda", "auto", "auto"},
	} {
		pipeline := get(pinned(folder, devices...))
		loader := open(t, pipeline)
		wantEqual(t, "batches", epoch(t, loader), want)
		wantEqual(t, "the state", string(loader.State()), string(free.State()))

		explained := get(pipeline.Explain())
		lines, shown := strings.Split(explained, "\n"), []string{}
		for _, line := range lines[3:7] {
			shown = append(shown, strings.Fields(line[strings.Index(lines[0], " ON "):])[0])
		}
		if strings.Join(shown, " ") != places || !strings.Contains(explained, "over 8 times") {
			t.Errorf("want %s and the rule for large windows, in\n%s", places, explained)
		}
	}
}

func TestImpossiblePinsAreRefused(t *testing.T) {
	_, err := pinned(".", "cuda", "auto", "auto", "auto")
	wantReason(t, err, engine.InvalidPipeline, "decode_image runs only on the CPU")
	_, err = pinned(".", "auto", "cuda", "auto", "cpu")
	wantReason(t, err, engine.InvalidPipeline, "random_resized_crop cannot run on the GPU, since color_jitter comes after it")
	_, err = engine.Parse("{graph: [{op: decode_image}, {op: normalize, mean: [0, 0, 0], std: [1, 1, 1], device: cpu}], outputs: [image]}")
	wantReason(t, err, engine.InvalidPipeline, "normalize is part of writing the batch")
}

func TestAnInterruptionIsNotTakenForAWantOfMemory(t *testing.T) {
	if !onSimulator(t, "SIMCUDA_MEMORY=3000000") {
		return
	}
	loader := open(t, load(dataset(t, 40, 16), large), onGPU, engine.Setting("prefetch", 1))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var kept []*engine.Batch
	var failure error
	for batch, err := range loader.Epoch(ctx) {
		if failure = err; err != nil {
			break
		}
		if kept = append(kept, batch); len(kept) == 5 { // the cap refuses a sixth
			for loader.Stats().Trainer.Depth == 0 {
				runtime.Gosched()
			}
			for _, batch := range kept {
				batch.Release()
			}
			interrupt()
		}
	}
	wantReason(t, failure, engine.Interrupted)
}
