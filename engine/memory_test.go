package engine_test

import (
	"errors"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stoker-ml/stoker/engine"
)

func drain(t tester, loader *engine.Loader, epochs int) {
	for range epochs {
		for batch, err := range loader.Epoch(t.Context()) {
			must(err)
			batch.Release()
		}
	}
}

// heap waits until every stage has got as far ahead as it may. On synctest's clock the advisor never moves that.
func heap() (stats runtime.MemStats) {
	synctest.Wait()
	runtime.GC()
	runtime.GC() // pools are emptied in two rounds
	runtime.ReadMemStats(&stats)
	return stats
}

func TestRefusalNamesTheMemoryThatIsEnough(t *testing.T) {
	pipeline := load(dataset(t, 8, 16), strings.Replace(augmenting, "size: 8", "size: 512", 1))
	_, err := pipeline.Open(t.Context(), engine.Setting("memory_limit", "1MiB"))
	wantReason(t, err, engine.OutOfMemory, "memory_limit")
	needed := regexp.MustCompile(`needs (\d+ MiB)`).FindStringSubmatch(err.Error())[1]
	wantEqual(t, "batches", len(epoch(t, open(t, pipeline, engine.Setting("memory_limit", needed)))), 2)
}

func TestABatchLargerThanTheMachineIsRefused(t *testing.T) {
	folder := dataset(t, 1, 16)
	for name, graph := range map[string]string{"known in advance": "[12000, 12000]", "known from a sample": "12000"} {
		t.Run(name, func(t *testing.T) {
			loader, err := load(folder, `
{device: cpu, batch_size: 20000, last_batch: pad, memory_limit: 1PiB, workers: 1, prefetch: 1, outputs: [image, label],
 source: {op: file_list, files: list.txt}, graph: [{op: decode_image}, {op: resize, size: `+graph+`}]}`).Open(t.Context())
			if err == nil {
				_, err = tryEpoch(t, loader)
				must(loader.Close())
			}
			wantReason(t, err, engine.OutOfMemory, "this machine has")
		})
	}
}

func TestSamplesLargerThanTheLimitRun(t *testing.T) {
	folder := dataset(t, 1, 64)
	writeList(folder, 3, func(int) string { return keyOf(0) })
	// An image of 19 MB is first an output, and then only a worker's scratch memory.
	for _, more := range []string{"", ", {op: resize, size: 300}"} {
		pipeline := load(folder, `
device: cpu
batch_size: 1
source: {op: file_list, files: list.txt}
graph: [{op: decode_image}, {op: resize, size: 2500}`+more+`]
outputs: [image, label]
`)
		tight := open(t, pipeline, engine.Setting("memory_limit", "17MiB"), engine.Setting("workers", 2))
		roomy := open(t, pipeline, engine.Setting("prefetch", 1))
		wantEqual(t, "batches", epoch(t, tight), epoch(t, roomy))
		must(errors.Join(tight.Close(), roomy.Close()))
	}
}

func TestMemoryIsFlatOver50Epochs(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2)) // or the threads that the runtime adds would count
	synctest.Test(t, func(t *testing.T) {
		loader := open(t, load(dataset(t, 64, 32), augmenting), engine.Setting("workers", 2))
		drain(t, loader, 5)
		before := heap().HeapAlloc
		drain(t, loader, 50)
		after := heap().HeapAlloc
		t.Logf("live heap: %d bytes before, %d after", before, after)
		// A leak of 16 bytes a sample, or 64 a batch, would exceed this.
		if after > before+48<<10 {
			t.Errorf("the live heap grew from %d to %d bytes", before, after)
		}
	})
}

func TestNoAllocationPerSample(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const samples = 512
		folder := dataset(t, 1, 128)
		writeList(folder, samples, func(int) string { return keyOf(0) })
		loader := open(t, load(folder, strings.Replace(augmenting, "size: 8", "size: 32", 1)),
			engine.Setting("batch_size", samples/2), engine.Setting("workers", 2), engine.Setting("prefetch", 1), engine.Setting("seek_index", false))
		drain(t, loader, 1)
		before := heap().Mallocs
		drain(t, loader, 1)
		allocations := heap().Mallocs - before
		t.Logf("%d allocations for %d samples in 2 batches", allocations, samples)
		if allocations > samples/2 {
			t.Error("that is too many to come from the batches alone")
		}
	})
}

// BenchmarkEngine measures ordering, scheduling and batching alone: no file is read.
func BenchmarkEngine(b *testing.B) {
	const samples = 100_000
	folder := b.TempDir()
	writeList(folder, samples, keyOf)
	loader := open(b, load(folder, labelsOnly))
	for b.Loop() {
		drain(b, loader, 1)
	}
	b.ReportMetric(float64(b.N)*samples/b.Elapsed().Seconds(), "samples/s")
}
