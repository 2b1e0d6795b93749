package engine_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stoker-ml/stoker/engine"
)

func TestGroupingByLengthSurvivesAnyJob(t *testing.T) {
	const samples = 30
	folder, table := dataset(t, samples, 16), "path,label,duration\n"
	for i := range samples {
		table += fmt.Sprintf("%s,%d,%d.5\n", keyOf(i), i, i*7%samples)
	}
	write(filepath.Join(folder, "list.csv"), []byte(table))
	source := "files: list.csv, fields: {data: path, label: label, duration: {dtype: float32}}, length_from: duration, group_by_length: 16"
	pipeline := load(folder, strings.Replace(augmenting, "files: list.txt", source, 1))
	reference, plain := open(t, pipeline, engine.Setting("batch_size", samples)), open(t, load(folder, augmenting), engine.Setting("batch_size", samples))
	var epochs [][]row
	for range 4 {
		sorted := slices.Concat(epoch(t, reference)...)
		epochs = append(epochs, sorted)
		byIndex := func(a, b row) int { return a.index - b.index }
		wantEqual(t, "samples", slices.SortedFunc(slices.Values(sorted), byIndex), slices.SortedFunc(slices.Values(epoch(t, plain)[0]), byIndex))
		travel := 0
		for i := 1; i < samples; i++ {
			step := sorted[i].index*7%samples - sorted[i-1].index*7%samples
			travel += max(step, -step)
		}
		// Each of the two pools goes up and down once. A plain shuffle travels about 300.
		if travel > 5*samples {
			t.Errorf("neighbours' durations differ by %d in all", travel)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		saver, after := drawJob(t, samples).open(t, pipeline, 0), drawJob(t, samples)
		state := stateAfter(t, saver, rapid.IntRange(0, 2*saver.Len()).Draw(t, "batches before"))
		ranks := make([]*engine.Loader, after.worldSize)
		for rank := range ranks {
			ranks[rank] = after.open(t, pipeline, rank)
			must(ranks[rank].Restore(state))
		}
		after.finish(t, ranks, epochs[saver.Position().Epoch][saver.Position().Offset:], nil)
	})
	state := reference.State()
	write(filepath.Join(folder, "list.csv"), []byte(strings.Replace(table, ".5", ".7", 1)))
	wantReason(t, open(t, pipeline).Restore(state), engine.InvalidPipeline, "the lengths")
}

func TestClipsAreGroupedByTheirDurations(t *testing.T) {
	// The clips differ in format, rate and channels, so their sizes would give another order.
	root := get(filepath.Abs("../testdata/speech"))
	for _, source := range []string{"op: audio_folder, root: %q", "op: mix, sources: [{op: audio_folder, root: %q}]"} {
		loader := open(t, load(t.TempDir(), fmt.Sprintf("source: {"+source+", group_by_length: 100}\n", root)+
			"graph: [{op: decode_audio}, {op: resample, sample_rate: 8000}, {op: pad_batch}]\noutputs: [audio]"))
		for batch, err := range loader.Epoch(t.Context()) {
			must(err)
			lengths := engine.Elements[int64](get(batch.Host("audio_shape")))
			rising, falling := lengths[:len(lengths)/2], lengths[len(lengths)/2:]
			if slices.Reverse(falling); len(rising) < 5 || !slices.IsSorted(rising) || !slices.IsSorted(falling) {
				t.Errorf("%s: the halves are %v and %v", source, rising, falling)
			}
		}
	}
}
