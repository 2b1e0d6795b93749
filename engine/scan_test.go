package engine_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/engine"
)

func TestSeekIndexesNeverChangePixels(t *testing.T) {
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, t.TempDir())
	}
	folder := dataset(t, 3, 256)
	pipeline := load(folder, augmenting)
	scanned := get(pipeline.Scan(t.Context(), func(engine.ScanProgress, *engine.SampleError) {}))
	wantEqual(t, "indexed", scanned.Indexed, 3)
	plain, indexed := open(t, pipeline, engine.Setting("seek_index", false)), open(t, pipeline)
	start, want := plain.State(), epoch(t, plain)
	wantEqual(t, "with stored indexes", epoch(t, indexed), want)
	must(indexed.Close())

	stored := get(os.ReadFile(scanned.IndexPath))
	for at := len(stored) - 1; at >= 0; at -= len(stored)/12 + 1 {
		flipped := slices.Clone(stored)
		flipped[at] ^= 0x10
		for _, damaged := range [][]byte{flipped, stored[:at], stored[at:]} {
			write(scanned.IndexPath, damaged)
			loader := open(t, pipeline)
			wantEqual(t, "with damaged indexes", epoch(t, loader), want)
			must(loader.Close())
		}
	}

	write(scanned.IndexPath, stored)
	learned := open(t, pipeline)
	for round := range 3 {
		must(learned.Restore(start))
		must(plain.Restore(start))
		for i := range 3 {
			write(filepath.Join(folder, keyOf(i)), picture(10*round+i+5, 256))
		}
		wantEqual(t, "after the files changed", epoch(t, learned), epoch(t, plain))
	}
}

func TestAScanNeedsNoCache(t *testing.T) {
	folder := dataset(t, 3, 256)
	notAFolder := write(filepath.Join(folder, keyOf(1)), nil)
	for _, cache := range []string{"", notAFolder} {
		for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
			t.Setenv(variable, cache)
		}
		var notes strings.Builder
		scanned := get(load(folder, augmenting).Scan(t.Context(), func(engine.ScanProgress, *engine.SampleError) {}, engine.Logger(slog.New(slog.NewTextHandler(&notes, nil)))))
		wantEqual(t, "the scan", scanned, engine.ScanProgress{Read: 3, Total: 3, Bad: 1})
		wantEqual(t, "warned", strings.Contains(notes.String(), "cannot store the seek indexes"), true)
	}
}
