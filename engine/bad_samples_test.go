package engine_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/engine"
)

func TestEachReadFailsInTurn(t *testing.T) {
	const samples, batchSize = 14, 4
	folder := dataset(t, samples, 32)
	pipeline := load(folder, augmenting)
	want := epoch(t, open(t, pipeline))
	damages := []struct {
		class, step string
		apply       func(path string, good []byte)
	}{
		{"unreadable", "file_list", func(string, []byte) {}},
		{"unreadable", "file_list", func(path string, _ []byte) { must(os.Mkdir(path, 0o777)) }},
		{"corrupt", "decode_image", func(path string, good []byte) { write(path, good[:len(good)-100]) }},
	}
	for position, victim := range slices.Concat(want...) {
		path, good := filepath.Join(folder, keyOf(victim.index)), picture(victim.index, 32)
		for _, damage := range damages {
			must(os.Remove(path))
			damage.apply(path, good)

			skipping := open(t, pipeline, engine.Setting("on_error", "skip"))
			shortened := slices.Clone(want)
			shortened[position/batchSize] = slices.DeleteFunc(slices.Clone(want[position/batchSize]), func(r row) bool { return r == victim })
			wantEqual(t, "batches when skipping", epoch(t, skipping), shortened)
			must(skipping.Close())

			failing := open(t, pipeline)
			got, err := tryEpoch(t, failing)
			wantReason(t, err, engine.BadSample)
			bad, _ := errors.AsType[*engine.SampleError](err)
			wantEqual(t, "the bad sample", []string{bad.Key, string(bad.Class), bad.Step}, []string{keyOf(victim.index), damage.class, damage.step})
			wantEqual(t, "matches io.EOF", errors.Is(err, io.EOF), false)
			_, err = tryEpoch(t, failing)
			wantReason(t, err, engine.BadSample)

			must(os.RemoveAll(path))
			write(path, good)
			must(failing.Restore(failing.State()))
			wantEqual(t, "batches around a repair", append(got, epoch(t, failing)...), want)
			must(failing.Close())
		}
	}
}

func TestStandIns(t *testing.T) {
	folder := dataset(t, 10, 16)
	pipeline := load(folder, inOrder)
	good := slices.Concat(epoch(t, open(t, pipeline))...)
	for _, index := range []int{0, 4, 5, 6, 7} {
		write(filepath.Join(folder, keyOf(index)), nil)
	}
	standIn := func(index int) row { return row{index, false, good[index].pixels} }
	full := [][]row{{standIn(1), good[1], good[2], good[3]}, slices.Repeat([]row{standIn(8)}, 4)}
	for rule, want := range map[string][][]row{
		"partial": {good[1:4], {standIn(8)}, good[8:]},
		"drop":    full,
		"pad":     {full[0], full[1], {good[8], good[9], standIn(8), standIn(1)}},
	} {
		wantEqual(t, rule, epoch(t, open(t, pipeline, engine.Setting("on_error", "skip"), engine.Setting("last_batch", rule))), want)
	}
}

func TestSkipBudget(t *testing.T) {
	folder := dataset(t, 40, 16)
	pipeline, skip := load(folder, augmenting), engine.Setting("on_error", "skip")
	for index := range 20 {
		write(filepath.Join(folder, keyOf(index)), nil)
	}
	half := open(t, pipeline, skip)
	epoch(t, half)
	epoch(t, half)
	wantEqual(t, "skipped in two epochs", half.Skipped(), 40)

	write(filepath.Join(folder, keyOf(20)), nil)
	_, err := tryEpoch(t, open(t, pipeline, skip))
	wantReason(t, err, engine.TooManyBadSamples, "more than 20", "max_skips")
	epoch(t, open(t, pipeline, skip, engine.Setting("max_skips", 21)))

	writeList(folder, 40, func(int) string { return keyOf(0) })
	_, err = tryEpoch(t, open(t, pipeline, skip, engine.Setting("max_skips", 1000)))
	wantReason(t, err, engine.TooManyBadSamples, "in a row")
}

func TestSkipsCountAcrossDrainsAndResumes(t *testing.T) {
	folder := dataset(t, 24, 16)
	for _, index := range []int{0, 8, 16} {
		write(filepath.Join(folder, keyOf(index)), nil)
	}
	pipeline := load(folder, inOrder+"on_error: skip\nmax_skips: 2\n")
	drained := open(t, pipeline)
	var failure error
	for _, failure = range drained.Epoch(t.Context()) {
		must(drained.Drain())
	}
	wantReason(t, failure, engine.TooManyBadSamples, keyOf(16))
	for want, options := range map[engine.Reason][]engine.Option{
		engine.TooManyBadSamples: {engine.Setting("max_skips", 1)},
		engine.Completed:         {engine.Setting("max_skips", 1), engine.Rank(0, 2)}, // the count was of another share
	} {
		resumed := open(t, pipeline, options...)
		must(resumed.Restore(drained.State()))
		_, err := tryEpoch(t, resumed)
		wantReason(t, err, want)
	}
}

func TestAVanishedDatasetIsNotSkipped(t *testing.T) {
	folder := dataset(t, 8, 16)
	loader := open(t, load(folder, augmenting), engine.Setting("on_error", "skip"))
	must(os.RemoveAll(folder))
	_, err := tryEpoch(t, loader)
	wantReason(t, err, engine.SourceUnavailable)

	must(errors.Join(os.Mkdir(folder, 0o777), loader.Restore(loader.State())))
	_, err = tryEpoch(t, loader)
	wantReason(t, err, engine.SourceUnavailable, "is empty")
}

func TestSamplesOfTwoSizesAreNamed(t *testing.T) {
	folder := dataset(t, 2, 16)
	write(filepath.Join(folder, keyOf(1)), picture(1, 24))
	pipeline := load(folder, strings.Replace(augmenting, "  - {op: random_resized_crop, size: 8}\n", "", 1))
	_, err := tryEpoch(t, open(t, pipeline))
	wantReason(t, err, engine.InvalidPipeline, keyOf(0), keyOf(1), "16x16", "24x24", "batch_size: 1")

	processor := get(pipeline.Processor(engine.Setting("seed", 1)))
	defer processor.Close()
	_, err = processor.Process(t.Context(), picture(0, 16), picture(1, 24))
	wantReason(t, err, engine.InvalidPipeline, "16x16", "24x24", "one input to each call")
}
