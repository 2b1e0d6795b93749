package engine_test

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/internal/simcuda"
)

func TestCopiesAndRepeatsAreAugmentedDifferently(t *testing.T) {
	folder := dataset(t, 1, 128)
	writeList(folder, 64, func(int) string { return keyOf(0) })
	for _, sampling := range []string{"shuffle: true", "repeat: 4", "balance: true", "subset: 1, epoch_size: 128"} {
		loader := open(t, load(folder, strings.Replace(augmenting, "shuffle: true", sampling, 1)), engine.Setting("workers", 3))
		rows, seen := slices.Concat(slices.Concat(epoch(t, loader), epoch(t, loader))...), map[uint32]bool{}
		for _, row := range rows {
			seen[row.pixels] = true
		}
		wantEqual(t, sampling+": different images", len(seen), len(rows))
	}
}

func TestShares(t *testing.T) {
	pipeline := load(dataset(t, 26, 16), augmenting)
	t.Setenv("RANK", "1")
	t.Setenv("WORLD_SIZE", "2")
	var log bytes.Buffer
	wantEqual(t, "the launcher's share", open(t, pipeline, engine.Logger(slog.New(slog.NewTextHandler(&log, nil)))).Len(), 4)
	if !strings.Contains(log.String(), "rank=1 world_size=2 from=torchrun") {
		t.Errorf("the share is not logged: %s", &log)
	}
	wantEqual(t, "the option's share", open(t, pipeline, engine.Rank(0, 1)).Len(), 7)
	wantEqual(t, "without sharding", open(t, pipeline, engine.Setting("shard", false)).Len(), 7)
	_, err := pipeline.Open(t.Context(), engine.Rank(0, 27))
	wantReason(t, err, engine.InvalidPipeline, "pad, drop or uneven")
	_, err = pipeline.Open(t.Context(), engine.Rank(2, 2))
	wantReason(t, err, engine.InvalidPipeline, "no rank 2")
}

func TestKeptBatchesNeverChange(t *testing.T) {
	loader := open(t, load(dataset(t, 40, 16), augmenting), engine.Setting("prefetch", 1))
	kept := map[*engine.Batch][]row{}
	for batch, err := range loader.Epoch(t.Context()) {
		must(err)
		kept[batch] = rowsOf(batch)
	}
	epoch(t, loader)
	must(loader.Close())
	for batch, want := range kept {
		wantEqual(t, "a kept batch", rowsOf(batch), want)
	}
}

func TestKeptDeviceBatchesReachACap(t *testing.T) {
	if os.Getenv("SIMCUDA_DEVICES") == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = slices.Concat(os.Environ(), simcuda.Env(t), []string{"SIMCUDA_DEVICES=1", "SIMCUDA_MEMORY=1048576"})
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	folder := dataset(t, 8, 16)
	write(filepath.Join(folder, keyOf(5)), nil)
	pipeline, skip := load(folder, augmenting), engine.Setting("on_error", "skip")
	loader := open(t, pipeline, skip, engine.Device("cuda"))
	wantEqual(t, "batches", epoch(t, loader), epoch(t, open(t, pipeline, skip)))
	for range 2000 {
		for batch, err := range loader.Epoch(t.Context()) {
			if err != nil {
				wantReason(t, err, engine.OutOfMemory, "Release")
				return
			}
			defer batch.Release()
		}
	}
	t.Fatal("no cap was reached")
}

func TestLeavingEarlyEndsTheEpoch(t *testing.T) {
	pipeline := load(dataset(t, 12, 16), augmenting)
	whole, left := open(t, pipeline), open(t, pipeline)
	epoch(t, whole)
	for range left.Epoch(t.Context()) {
		_, err := tryEpoch(t, left)
		wantReason(t, err, engine.InvalidPipeline, "already running")
		break
	}
	wantEqual(t, "the next epoch", epoch(t, left), epoch(t, whole))
}

func TestClosingFromElsewhereSkipsNoBatch(t *testing.T) {
	pipeline := load(dataset(t, 16, 16), inOrder)
	for round := range 150 {
		loader, received := open(t, pipeline, engine.Setting("batch_size", 1), engine.Setting("prefetch", 8)), 0
		var closer sync.WaitGroup
		for err := error(nil); err == nil; {
			var batch *engine.Batch
			for batch, err = range loader.Epoch(t.Context()) {
				if err != nil {
					wantReason(t, err, engine.Interrupted, "closed")
					break
				}
				wantEqual(t, "sample", rowsOf(batch)[0].index, received%16)
				if received++; received == 1+round%5 {
					closer.Go(func() { must(loader.Close()) })
				}
			}
		}
		closer.Wait()
		wantEqual(t, "step", loader.Position().Step, received)
	}
}

func TestTheTrueReasonOverridesAnInterruption(t *testing.T) {
	for _, test := range []struct {
		name   string
		bad    int
		closes bool
		want   engine.Reason
	}{
		{"cancelled with a bad sample prefetched", 9, false, engine.BadSample},
		{"closed with a bad sample prefetched", 9, true, engine.BadSample},
		{"cancelled before the bad sample is read", 39, false, engine.Interrupted},
	} {
		t.Run(test.name, func(t *testing.T) {
			folder := dataset(t, 40, 16)
			write(filepath.Join(folder, keyOf(test.bad)), nil)
			synctest.Test(t, func(t *testing.T) {
				loader := open(t, load(folder, inOrder), engine.Setting("prefetch", 3))
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				var last error
				for _, last = range loader.Epoch(ctx) {
					if synctest.Wait(); test.closes {
						must(loader.Close())
					} else {
						cancel()
					}
				}
				wantReason(t, last, test.want)
				wantEqual(t, "position", loader.Position(), engine.Position{Offset: 4, Step: 1})
			})
		})
	}
}
