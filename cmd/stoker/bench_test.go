package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stoker-ml/stoker/engine"
)

func TestBench(t *testing.T) {
	t.Parallel()
	call := []string{"bench", repository(t, "pipelines", "cifar10.yaml"), "--device", "cpu", "--batch-size", "4", "--duration", "30ms"}
	printed := stoker(t, call...)
	for _, pattern := range []string{`^Timed \d+ batches of .* on cpu`, `\ndecode_image .*%`, `\ntrainer .*%`, `expect\sabout\s[\d,]+\ssamples/s`} {
		if !regexp.MustCompile(pattern).MatchString(printed) {
			t.Errorf("no %s in:\n%s", pattern, printed)
		}
	}
	var result struct {
		Bottleneck string
		Stats      engine.Stats
	}
	if err := json.Unmarshal([]byte(stoker(t, append(call, "--json", "--step-time", "10ms")...)), &result); err != nil {
		t.Fatal(err)
	}
	if stats := result.Stats; result.Bottleneck != stats.Verdict().Bottleneck || stats.Batches < fewestBatches || stats.Trainer.Busy < 0.0099*float64(stats.Batches) {
		t.Errorf("got %+v", result)
	}
	if refused := finish(t, stokerCommand(t, append(call, "--duration", "0s")...)); refused.status != 2 {
		t.Errorf("got %+v for no duration", refused)
	}
}

func TestBenchTimesASteadyStretch(t *testing.T) {
	t.Parallel()
	never := 1000
	for name, test := range map[string]struct {
		secondEpoch, lastUpdate int // in seconds
		end                     int
		epochs                  string
	}{
		"a long epoch":            {never, 0, 4, "first"},
		"a short epoch":           {0, 0, 4, "later"},
		"the epoch ends":          {3, 0, 6, "later"},
		"the advisor works":       {never, 5, 8, "first"},
		"the advisor never stops": {10, never, 11, "both"},
	} {
		timing, now := &timing{duration: 3}, 0
		for ; ; now++ {
			stats := engine.Stats{Seconds: float64(now), Batches: int64(10 * now)}
			stats.Settings.Updates = int64(min(now, test.lastUpdate))
			if timing.observe(stats, min(max(now-test.secondEpoch+1, 0), 1)) {
				break
			}
		}
		if now != test.end || timing.epochs != test.epochs || timing.timed.Batches != 30 {
			t.Errorf("%s: timed %d batches of %s epochs until %d s", name, timing.timed.Batches, timing.epochs, now)
		}
	}
}

func TestTrace(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "trace.json")
	stoker(t, "run", repository(t, "pipelines", "imagenet-val.yaml"), "--device", "cpu", "--trace", path)
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	type event struct{ Name, Ph string }
	var trace struct{ TraceEvents []event }
	if err := json.Unmarshal(text, &trace); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"storage", "decode_image", "resize", "waiting for a batch"} {
		if !slices.Contains(trace.TraceEvents, event{name, "X"}) {
			t.Errorf("no span of %s", name)
		}
	}
}
