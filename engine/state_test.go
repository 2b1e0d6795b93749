package engine_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/engine"
)

// The fixture stands for the states that users have saved. It must never be regenerated.
func TestVersion1StateOpens(t *testing.T) {
	pipeline := get(engine.Load("testdata/state-v1/pipeline.yaml"))
	loader := open(t, pipeline)
	must(loader.Restore(get(os.ReadFile("testdata/state-v1/state.json"))))
	wantEqual(t, "position", loader.Position(), engine.Position{Epoch: 1, Offset: 8, Step: 7})
	var keys []string
	for batch, err := range loader.Epoch(t.Context()) {
		must(err)
		keys = append(keys, batch.Strings("key")...)
	}
	wantEqual(t, "the rest of the epoch", keys, strings.Fields(string(get(os.ReadFile("testdata/state-v1/rest.txt")))))
}

func TestRestoreSaysWhatDiffers(t *testing.T) {
	saver := open(t, load(dataset(t, 12, 16), augmenting))
	epoch(t, saver)
	state, want := saver.State(), epoch(t, saver)
	if len(state) >= 1000 {
		t.Errorf("the state has %d bytes", len(state))
	}
	for _, test := range []struct{ file, old, new, differs string }{
		{"list.txt", "011.jpg 11\n", "", "the keys (12 samples then, 11 now)"},
		{"list.txt", "011.jpg", "010.jpg", "the keys (files were renamed or reordered)"},
		{"list.txt", "011.jpg 11", "011.jpg 3", "the labels"},
		{"pipeline.yaml", "device: cpu", "seed: 5", "the seed (0 then, 5 now)"},
		{"pipeline.yaml", "shuffle: true", "shuffle: false", "the sampling"},
		{"pipeline.yaml", "shuffle: true", "shuffle: true, repeat: 2", "the sampling"},
		{"pipeline.yaml", "shuffle: true", "shuffle: true, subset: 0.5", "the sampling"},
		{"pipeline.yaml", "shuffle: true", "shuffle: true, balance: true", "the sampling"},
		{"pipeline.yaml", "size: 8", "size: 9", "the graph"},
		{"pipeline.yaml", "p: 0.5", "p: 0.4", "the graph"},
		{"pipeline.yaml", "device: cpu", "device: cpu\nname: moved\non_error: skip\nmax_skips: 3", ""},
		{"pipeline.yaml", "device: cpu", "device: auto\nworkers: 3\nprefetch: 7\nmemory_limit: 1GiB\nfuse: false\nseek_index: false", ""},
		{"pipeline.yaml", "op: decode_image", "op: decode_image\n  - op: cache", ""},
	} {
		t.Run(test.new, func(t *testing.T) {
			folder := dataset(t, 12, 16)
			load(folder, augmenting)
			path := filepath.Join(folder, test.file)
			write(path, bytes.Replace(get(os.ReadFile(path)), []byte(test.old), []byte(test.new), 1))
			pipeline := get(engine.Load(filepath.Join(folder, "pipeline.yaml")))
			loader := open(t, pipeline)
			if err := loader.Restore(state); test.differs == "" {
				wantReason(t, err, engine.Completed)
				wantEqual(t, "batches", epoch(t, loader), want)
			} else {
				wantReason(t, err, engine.InvalidPipeline, "differs in "+test.differs, "ForceResume")
			}
			forced := open(t, pipeline, engine.ForceResume())
			must(forced.Restore(state))
			wantEqual(t, "the forced position", forced.Position(), engine.Position{Epoch: 1, Step: 3})
		})
	}
}

func TestRestoreRefusesWhatIsNoState(t *testing.T) {
	loader := open(t, load(dataset(t, 4, 16), augmenting), engine.ForceResume())
	state := string(loader.State())
	for _, damaged := range []string{"", "{}", "null", state[:len(state)/2], strings.Replace(state, `"offset":0`, `"offset":-1`, 1)} {
		wantReason(t, loader.Restore([]byte(damaged)), engine.InvalidPipeline, "damaged")
	}
	wantReason(t, loader.Restore([]byte(`{"stoker_state":2}`)), engine.InvalidPipeline, "newer release")
	wantReason(t, loader.Restore(), engine.InvalidPipeline)
}

func TestRestoreTakesTheLowestOfSeveralStates(t *testing.T) {
	loader := open(t, load(dataset(t, 12, 16), augmenting))
	var states [][]byte
	for range loader.Epoch(t.Context()) {
		states = append(states, loader.State())
	}
	slices.Reverse(states)
	must(loader.Restore(states...))
	wantEqual(t, "position", loader.Position(), engine.Position{Offset: 4, Step: 1})
}

func TestRestoreJumpsToAFarPosition(t *testing.T) {
	loader := open(t, load(dataset(t, 12, 16), strings.Replace(augmenting, "shuffle: true", "shuffle: true, epoch_size: 1000000000004", 1)))
	must(loader.Restore(bytes.Replace(loader.State(), []byte(`"epoch":0,"offset":0`), []byte(`"epoch":1000000000,"offset":1000000000000`), 1)))
	wantEqual(t, "batches", len(epoch(t, loader)), 1)
}
