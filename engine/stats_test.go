package engine_test

import (
	"iter"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stoker-ml/stoker/engine"
)

// These tests run on synctest's clock, on which sleeping takes exactly its time and computing takes none.

// slowStore takes a while over each read, and serves only so many at once.
type slowStore struct {
	files    [][]byte
	latency  time.Duration
	requests chan struct{}
}

func (*slowStore) Len() int { return 256 }

func (s *slowStore) Field(index int, name string) (any, error) {
	if name == "label" {
		return index, nil
	}
	s.requests <- struct{}{}
	time.Sleep(s.latency)
	<-s.requests
	return s.files[index%len(s.files)], nil
}

func openSlowStore(t *testing.T, latency time.Duration, options ...engine.Option) *engine.Loader {
	store := &slowStore{[][]byte{picture(0, 16), picture(1, 16), picture(2, 16)}, latency, make(chan struct{}, 2)}
	pipeline := get(engine.Parse(`
device: cpu
batch_size: 4
graph: [{op: decode_image}, {op: random_resized_crop, size: 8}]
outputs: [image, label]
`))
	// With this many ranks on the host, each has one core on any machine.
	return open(t, pipeline, append(options, engine.From(store), engine.LocalRank(0, 4096), engine.Setting("memory_limit", "1GiB"))...)
}

func TestTheAdvisorHidesLatencyAndChangesNoByte(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const latency = 50 * time.Millisecond
		fixed := openSlowStore(t, latency, engine.Setting("workers", 1), engine.Setting("prefetch", 1))
		automatic := openSlowStore(t, latency)
		var want, got [][]row
		for range 4 {
			want = append(want, epoch(t, fixed)...)
		}
		for range 3 {
			got = append(got, epoch(t, automatic)...)
		}
		settled := automatic.Stats()
		got = append(got, epoch(t, automatic)...)
		wantEqual(t, "the batches", got, want)

		steady := automatic.Stats().Since(settled)
		if steady.Rate() < 0.95*2/latency.Seconds() || settled.Settings.Updates == 0 {
			t.Errorf("%.1f samples/s with %+v", steady.Rate(), steady.Settings)
		}
		wantEqual(t, "the settings in steady state", steady.Settings, settled.Settings)
		wantEqual(t, "the bottleneck", steady.Verdict().Bottleneck, "storage")
		settings := fixed.Stats().Settings
		wantEqual(t, "the user's workers and prefetch, and updates", []int{settings.Workers, settings.Prefetch, int(settings.Updates)}, []int{1, 1, 0})
	})
}

func TestAStuckWatcherCostsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		timed := func(loader *engine.Loader) ([][]row, time.Duration) {
			start := time.Now()
			return epoch(t, loader), time.Since(start)
		}
		const latency = 10 * time.Millisecond
		want, wantTime := timed(openSlowStore(t, latency, engine.Setting("workers", 1)))

		watched := openSlowStore(t, latency, engine.Setting("workers", 1))
		next, stop := iter.Pull(watched.Watch(t.Context()))
		defer stop()
		go next()
		got, gotTime := timed(watched)
		wantEqual(t, "the batches", got, want)
		wantEqual(t, "the time", gotTime, wantTime)

		time.Sleep(time.Second)
		synctest.Wait()
		newest, _ := next()
		wantEqual(t, "the samples that the watcher sees when it returns", newest.Samples, 256)
		must(watched.Close())
		_, more := next()
		wantEqual(t, "more after Close", more, false)
	})
}

func TestTheTrainersWaitIsMeasured(t *testing.T) {
	for stepTime, want := range map[time.Duration]struct {
		wait       float64
		bottleneck string
	}{30 * time.Millisecond: {0.25, "storage"}, 200 * time.Millisecond: {0, "trainer"}} {
		synctest.Test(t, func(t *testing.T) {
			loader := openSlowStore(t, 10*time.Millisecond, engine.Setting("workers", 1)) // 40 ms a batch
			for batch, err := range loader.Epoch(t.Context()) {
				must(err)
				time.Sleep(stepTime)
				batch.Release()
			}
			stats := loader.Stats()
			if math.Abs(stats.TrainerWait()-want.wait) > 0.01 || stats.Verdict().Bottleneck != want.bottleneck {
				t.Errorf("with steps of %v it waited %.3f of the time, and the verdict is %+v", stepTime, stats.TrainerWait(), stats.Verdict())
			}
		})
	}
}

func TestCloseEndsTheMeasurementsAndEmptiesTheCaches(t *testing.T) {
	pipeline := load(dataset(t, 8, 16), strings.Replace(augmenting, "decode_image\n", "decode_image\n  - op: cache\n", 1))
	synctest.Test(t, func(t *testing.T) {
		loader := open(t, pipeline)
		epoch(t, loader)
		wantEqual(t, "the caches are in use", loader.Stats().Memory["caches"] > 0, true)
		must(loader.Close())
		closed := loader.Stats()
		wantEqual(t, "the caches' bytes", closed.Memory["caches"], 0)
		time.Sleep(time.Hour)
		wantEqual(t, "the measurements an hour after Close", loader.Stats(), closed)
	})
}

func TestSinceSpansASet(t *testing.T) {
	pipeline := load(dataset(t, 8, 16), "params: {side: 8}"+strings.Replace(augmenting, "size: 8", "size: $side", 1))
	synctest.Test(t, func(t *testing.T) {
		loader := open(t, pipeline)
		epoch(t, loader)
		before := loader.Stats()
		time.Sleep(time.Second)
		must(loader.Set(engine.Set("side", "12")))
		epoch(t, loader)
		wantEqual(t, "the samples", loader.Stats().Since(before).Samples, 8)
	})
}
