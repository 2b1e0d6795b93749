package container_test

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stoker-ml/stoker/engine"
)

func TestEveryLayoutShardsAndResumes(t *testing.T) {
	for _, l := range []layout{plainTar, gzippedTar, zstdTar, plainRecords, gzipRecords, plainParquet} {
		for _, counts := range [][]int{{61}, {9, 0, 1, 30, 4, 17}} {
			folder, pattern := l.shards(t, 12_000, counts...)
			url, _ := serve(t, folder)
			for where, root := range map[string]string{"local": folder, "remote": url} {
				t.Run(fmt.Sprint(l.name, counts, where), func(t *testing.T) {
					checkPromises(t, l.pipeline(t, root+pattern, "shuffle: true, shuffle_buffer: 250kB"), 61)
				})
			}
		}
	}
}

func checkPromises(t *testing.T, pipeline *engine.Pipeline, count int) {
	alone := open(t, pipeline, engine.Setting("batch_size", 6))
	order := slices.Concat(epoch(t, alone)...)
	equal(t, "an epoch's samples", slices.Sorted(slices.Values(order)), upTo(count))
	if slices.IsSorted(order) || slices.Equal(slices.Concat(epoch(t, alone)...), order) {
		t.Fatalf("%v is not a new shuffle", order)
	}

	const taken, ranks = 10, 3
	interrupted := open(t, pipeline, engine.Setting("batch_size", taken))
	for batch := range interrupted.Epoch(t.Context()) {
		equal(t, "the first batch", indicesOf(t, batch), order[:taken])
		break
	}
	for rank := range ranks {
		loader := open(t, pipeline, engine.Rank(rank, ranks), engine.Setting("batch_size", 4), engine.Setting("workers", rank+1),
			engine.Setting("memory_limit", fmt.Sprint(64<<rank, "MiB")))
		must(loader.Restore(interrupted.State()))
		var share []int
		for position := taken + rank; position < count; position += ranks {
			share = append(share, order[position])
		}
		batches := epoch(t, loader)
		equal(t, "a rank's share", slices.Concat(batches...), share)
		equal(t, "a rank's batches", len(batches), 5)
	}
}

func TestLocalPlainShardsShuffleLikeAFolder(t *testing.T) {
	var orders [][]int
	for _, counts := range [][]int{{300}, {100, 50, 150}} {
		for _, l := range []layout{plainTar, plainRecords} {
			folder, pattern := l.shards(t, 100, counts...)
			orders = append(orders, slices.Concat(epoch(t, open(t, l.pipeline(t, folder+pattern, "shuffle: true, shuffle_buffer: 1kB")))...))
			equal(t, "the order", orders[len(orders)-1], orders[0])
		}
	}
	if first := orders[0][:32]; slices.Min(first) > 50 || slices.Max(first) < 250 {
		t.Errorf("the epoch begins with %v", first)
	}
}

func TestARankReadsLittleMoreThanItsShare(t *testing.T) {
	const ranks = 4
	counts := make([]int, 64)
	for i := range counts {
		counts[i] = 7 + i%5
	}
	for _, l := range []layout{plainTar, gzipRecords, plainParquet} {
		t.Run(l.name, func(t *testing.T) {
			folder, pattern := l.shards(t, 30_000, counts...)
			total := 0.0
			for _, file := range get(os.ReadDir(folder)) {
				total += float64(get(file.Info()).Size())
			}
			url, sent := serve(t, folder)
			// Reading ahead goes on into the next epoch, so this one has several laps to make that a small part.
			const laps = 8
			pipeline := l.pipeline(t, url+pattern, fmt.Sprintf("shuffle: true, shuffle_buffer: 64kB, epoch_size: %d", laps*574))
			loader := open(t, pipeline, engine.Rank(1, ranks), engine.Setting("batch_size", 1))
			sent.Store(0)
			epoch(t, loader)
			share := float64(sent.Load()) / (laps * total / ranks)
			if t.Logf("%.2f times its share", share); share > 1.25 {
				t.Error("that is too much")
			}
		})
	}
}

func TestBalanceDrawsClassesEqually(t *testing.T) {
	var members []string
	for i := range 200 {
		members = append(members, fmt.Sprint(i, ".cls"), []string{"cat", "dog"}[i/190])
	}
	for _, file := range [][]byte{tarOf(members...), gzipped(tarOf(members...))} {
		loader := open(t, get(load(t, fmt.Sprintf("source: {op: webdataset, files: %q, fields: {label: cls}, balance: true}\noutputs: [label]", write(t.TempDir(), "a", file)))))
		equal(t, "classes", loader.Classes(), []string{"cat", "dog"})
		dogs := int64(0)
		for batch, err := range loader.Epoch(t.Context()) {
			must(err)
			for _, label := range engine.Elements[int64](batch.Tensor("label")) {
				dogs += label
			}
		}
		if dogs < 75 || dogs > 125 {
			t.Errorf("%d of 200 are dogs", dogs)
		}
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// peakHeap is the most that is live at some points of an epoch. On synctest's clock the advisor
// never acts, and each reading waits until every stage has got as far ahead as it may.
func peakHeap(t *testing.T, pipeline *engine.Pipeline) (peak int64) {
	synctest.Test(t, func(t *testing.T) {
		before := liveHeap()
		loader := open(t, pipeline, engine.Setting("batch_size", 4), engine.Setting("workers", 1), engine.Setting("prefetch", 2))
		for batch, err := range loader.Epoch(t.Context()) {
			must(err)
			if batch.Release(); batch.Position().Step%(loader.Len()/6) == 0 {
				synctest.Wait()
				peak = max(peak, liveHeap()-before)
			}
		}
	})
	return peak
}

func TestMemoryIsFlatAtTenTimesTheData(t *testing.T) {
	const size, count = 10_000, 500
	for _, l := range []layout{plainTar, gzippedTar, plainParquet} {
		var peaks []int64
		for _, scale := range []int{1, 10} {
			folder, pattern := l.shards(t, size, scale*count) // for Parquet, one row group
			peaks = append(peaks, peakHeap(t, l.pipeline(t, folder+pattern, "shuffle: true, shuffle_buffer: 300kB")))
		}
		if t.Logf("%s: %d bytes live, and then %d", l.name, peaks[0], peaks[1]); peaks[1]-peaks[0] > 9*count*size/10 {
			t.Error("that grows by more than a tenth of the added data")
		}
	}
}

func TestManyShardsNeedFewOpenFiles(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("counts the entries of /proc/self/fd")
	}
	folder, pattern := plainRecords.shards(t, 10, slices.Repeat([]int{1}, 2000)...)
	opened := func() int { return len(get(os.ReadDir("/proc/self/fd"))) }
	before := opened()
	loader := open(t, plainRecords.pipeline(t, folder+pattern, "shuffle: true"), engine.Setting("workers", 2))
	equal(t, "samples", len(slices.Concat(epoch(t, loader)...)), 2000)
	during := opened()
	if must(loader.Close()); during > before+270 || opened() > before {
		t.Errorf("%d files were open, then %d, and %d after closing", before, during, opened())
	}
}

func TestAShuffleUnpacksEachShardOnce(t *testing.T) {
	const laps = 4
	folder, pattern := gzipRecords.shards(t, 50_000, 250, 250)
	url, sent := serve(t, folder)
	pipeline := gzipRecords.pipeline(t, url+pattern, fmt.Sprint("shuffle: true, shuffle_buffer: 3MB, epoch_size: ", laps*500))
	loader := open(t, pipeline, engine.Setting("batch_size", 4))
	sent.Store(0)
	epoch(t, loader)
	// Reading ahead adds up to a lap and its downloads, as the advisor sees fit. Unpacking twice would double the laps.
	if passes := float64(sent.Load()) / (500 * 50_000); passes > laps+2.5 {
		t.Errorf("%d laps read the data %.1f times", laps, passes)
	}
}
