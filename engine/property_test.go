package engine_test

import (
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/stoker-ml/stoker/engine"
)

// job is one launch of several ranks.
type job struct {
	worldSize, batchSize, workers int
	lastBatch                     string
}

func drawJob(t *rapid.T, samples int) job {
	j := job{
		rapid.IntRange(1, 4).Draw(t, "world size"), rapid.IntRange(1, 7).Draw(t, "batch size"), rapid.IntRange(1, 3).Draw(t, "workers"),
		rapid.SampledFrom([]string{"partial", "drop", "pad", "uneven"}).Draw(t, "last batch"),
	}
	impossible := map[string]bool{
		"drop":    samples < j.worldSize*j.batchSize,
		"partial": samples < j.worldSize || j.batchSize == 1 && samples%j.worldSize != 0,
	}
	if impossible[j.lastBatch] {
		j.lastBatch = "pad"
	}
	return j
}

func (j job) open(t *rapid.T, pipeline *engine.Pipeline, rank int) *engine.Loader {
	return open(t, pipeline, engine.Rank(rank, j.worldSize), engine.Setting("batch_size", j.batchSize), engine.Setting("workers", j.workers),
		engine.Setting("last_batch", j.lastBatch), engine.Setting("on_error", "skip"), engine.Setting("max_skips", 100))
}

// finish runs the rest of an epoch on every rank, and compares it with the samples that were left in the reference.
func (j job) finish(t *rapid.T, ranks []*engine.Loader, left []row, bad map[int]bool) {
	if j.lastBatch == "drop" {
		left = left[:len(left)-len(left)%(j.worldSize*j.batchSize)]
	}
	counts := map[int]bool{}
	for rank, loader := range ranks {
		var got, want []row
		wantSkipped := loader.Skipped()
		for i := rank; i < len(left); i += j.worldSize {
			if bad[left[i].index] {
				wantSkipped++
			} else {
				want = append(want, left[i])
			}
		}
		promised, batches := loader.Remaining(), epoch(t, loader)
		for _, rows := range batches {
			if full := j.lastBatch == "drop" || j.lastBatch == "pad"; len(rows) == 0 || len(rows) > j.batchSize || full && len(rows) != j.batchSize {
				t.Fatalf("a batch has %d rows", len(rows))
			}
			for _, row := range rows {
				if bad[row.index] {
					t.Fatalf("the bad sample %d is in a batch", row.index)
				} else if row.valid {
					got = append(got, row)
				}
			}
		}
		wantEqual(t, "samples", got, want)
		wantEqual(t, "batches", len(batches), promised)
		wantEqual(t, "skipped", loader.Skipped(), wantSkipped)
		counts[len(batches)] = true
	}
	if len(counts) > 1 && j.lastBatch != "uneven" {
		t.Fatalf("the ranks' batch counts differ: %v", counts)
	}
}

// stateAfter returns the state after some batches, which may reach into later epochs.
func stateAfter(t *rapid.T, loader *engine.Loader, batches int) []byte {
	for batches > 0 {
		for batch, err := range loader.Epoch(t.Context()) {
			must(err)
			batch.Release()
			if batches--; batches == 0 {
				break
			}
		}
	}
	return loader.State()
}

// The reference is one process that reads undamaged data in one batch, without a break.
func TestAnyJobGivesTheSamplesOfAnUnbrokenRun(t *testing.T) {
	const most = 30
	folder := dataset(t, most, 16)
	write(filepath.Join(folder, "bad.jpg"), []byte("<html>"))
	rapid.Check(t, func(t *rapid.T) {
		samples := rapid.IntRange(1, most).Draw(t, "samples")
		pipeline := load(folder, augmenting)
		writeList(folder, samples, keyOf)
		reference := open(t, pipeline, engine.Setting("batch_size", most))
		var epochs [][]row
		for range 4 {
			epochs = append(epochs, slices.Concat(epoch(t, reference)...))
		}

		bad := map[int]bool{}
		for _, index := range rapid.SliceOfN(rapid.IntRange(0, samples-1), 0, samples-1).Draw(t, "bad") {
			bad[index] = true
		}
		writeList(folder, samples, func(i int) string { return map[bool]string{false: keyOf(i), true: "bad.jpg"}[bad[i]] })
		before, after := drawJob(t, samples), drawJob(t, samples)
		saver := before.open(t, pipeline, rapid.IntRange(0, before.worldSize-1).Draw(t, "saving rank"))
		state := stateAfter(t, saver, rapid.IntRange(0, 2*saver.Len()).Draw(t, "batches before"))
		at := saver.Position()

		ranks := make([]*engine.Loader, after.worldSize)
		for rank := range ranks {
			ranks[rank] = after.open(t, pipeline, rank)
			must(ranks[rank].Restore(state))
		}
		after.finish(t, ranks, epochs[at.Epoch][at.Offset:], bad)
		after.finish(t, ranks, epochs[at.Epoch+1], bad)
	})
}

func TestResumeRepeatsWholeBatches(t *testing.T) {
	folder := dataset(t, 26, 16)
	for _, index := range []int{3, 4, 11, 20} {
		write(filepath.Join(folder, keyOf(index)), nil)
	}
	pipeline := load(folder, augmenting)
	rapid.Check(t, func(t *rapid.T) {
		j := drawJob(t, 26)
		rank := rapid.IntRange(0, j.worldSize-1).Draw(t, "rank")
		unbroken, resumed := j.open(t, pipeline, rank), j.open(t, pipeline, rank)
		want := slices.Concat(epoch(t, unbroken), epoch(t, unbroken))
		received := rapid.IntRange(0, len(want)).Draw(t, "received")
		must(resumed.Restore(stateAfter(t, j.open(t, pipeline, rank), received)))
		got := want[:received:received]
		for resumed.Position().Epoch < 2 {
			got = append(got, epoch(t, resumed)...)
		}
		wantEqual(t, "batches", got, want)
		wantEqual(t, "state", string(resumed.State()), string(unbroken.State()))
	})
}
