//go:build linux && !nogpu

package engine_test

import (
	"reflect"
	"sync"
	"testing"

	"github.com/stoker-ml/stoker/engine"
)

func TestLoadersComeAndGoBesideEachOther(t *testing.T) {
	if !onSimulator(t) {
		return
	}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	pipeline := load(dataset(t, 8, 16), augmenting)
	want := epoch(t, open(t, pipeline))
	var trainers sync.WaitGroup
	for _, device := range []string{"cuda", "cuda", "cpu"} {
		trainers.Go(func() {
			for range 3 {
				get(pipeline.Scan(t.Context(), func(engine.ScanProgress, *engine.SampleError) {}))
				loader := get(pipeline.Open(t.Context(), engine.Device(device), engine.Setting("workers", 2)))
				if got := get(tryEpoch(t, loader)); !reflect.DeepEqual(got, want) {
					t.Errorf("on %s: got %v, want %v", device, got, want)
				}
				must(loader.Close())
			}
		})
	}
	trainers.Wait()
}
