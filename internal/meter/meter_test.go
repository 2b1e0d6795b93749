package meter

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"
)

// busyRun is one second in which 4 workers on 4 cores made 1,000 samples for a trainer that took no time.
func busyRun(storage, memory, transfer, decode, blur float64) Stats {
	busy := storage + memory + transfer + decode + blur
	return Stats{
		Seconds: 1, CPUSeconds: transfer + decode + blur, Samples: 1000,
		Workers: Stage{Busy: busy, WaitingForRoom: max(4-busy, 0)}, Trainer: Stage{WaitingForInput: 1},
		Steps:    []Step{{"storage", storage, true}, {"memory", memory, false}, {"transfer", transfer, false}, {"decode_image", decode, false}, {"blur", blur, false}},
		Settings: Settings{Cores: 4, Workers: 4, Prefetch: 3, MemoryLimit: 64 << 20},
	}
}

func TestVerdict(t *testing.T) {
	for name, test := range map[string]struct {
		stats              Stats
		change             func(*Stats)
		bottleneck, advice string
		ifFixed            float64
	}{
		"reading":       {busyRun(3, 0, 0, 1, 0), nil, "storage", "local copy", 4000},
		"decoding":      {busyRun(0, 0, 0, 3, 1), nil, "decode_image", "stoker scan", 4000},
		"a step":        {busyRun(0, 0, 0, 1, 3), nil, "blur", "after a crop", 4000},
		"copying":       {busyRun(0, 0, 3, 1, 0), nil, "transfer", "float16", 4000},
		"large samples": {busyRun(0, 2, 0, 2, 0), nil, "memory", "memory_limit: 256MiB", 2000},
		"a short queue": {busyRun(0, 0, 0, 1.5, 0.5), nil, "decode_image", "prefetch: 6", 8000},
		"a cramped queue": {busyRun(0, 0, 0, 2, 0), func(s *Stats) { s.Settings.MemoryBound = true },
			"memory", "memory_limit", 2000},
		"fetching": {busyRun(0, 0, 0, 1, 0), func(s *Stats) { s.Workers = Stage{Busy: 1, WaitingForInput: 3} },
			"storage", "local copy", 4000},
		"the device": {busyRun(0, 0, 0, 1, 0), func(s *Stats) { s.Device.Busy = 0.9 },
			"transfer", "float16", 4000},
		"the trainer": {busyRun(0, 0, 0, 1, 0), func(s *Stats) { s.Trainer = Stage{Busy: 0.99, WaitingForInput: 0.01} },
			"trainer", "no change", 4000},
		"the trainer comes next": {busyRun(0, 0, 0, 3, 1), func(s *Stats) { s.Trainer = Stage{Busy: 0.5, WaitingForInput: 0.5} },
			"decode_image", "cores", 2000},
		"too few workers": {busyRun(0, 0, 0, 0.75, 0.25), func(s *Stats) { s.Settings.Workers, s.Workers.WaitingForRoom = 1, 0 },
			"decode_image", "workers: 4", 4000},
		"many workers waiting for storage": {busyRun(31, 0, 0, 1, 0), func(s *Stats) { s.Settings.Workers = 32 },
			"storage", "local copy", 4000},
		"many workers waiting for a core": {busyRun(28, 0, 0, 3, 1), func(s *Stats) { s.Settings.Workers = 32 },
			"decode_image", "cores", 1103},
	} {
		if test.change != nil {
			test.change(&test.stats)
		}
		if got := test.stats.Verdict(); got.Bottleneck != test.bottleneck || got.IfFixed != test.ifFixed || !strings.Contains(got.Advice, test.advice) {
			t.Errorf("%s: got %+v, want %s, %v and %q", name, got, test.bottleneck, test.ifFixed, test.advice)
		}
	}
	if got := (Stats{}).Verdict(); got.Bottleneck != "" {
		t.Errorf("a run without batches has the verdict %+v", got)
	}
}

func TestSinceLeavesItsOperandsAlone(t *testing.T) {
	earlier, later := busyRun(1, 0, 0, 1, 0), busyRun(1, 0, 0, 3, 0)
	later.Seconds, later.Samples = 3, 5000
	stretch := later.Since(earlier)
	if stretch.Rate() != 2000 || stretch.Share(FirstStep) != 1 || later.Steps[FirstStep].Seconds != 3 {
		t.Errorf("%+v is not the difference from %+v", stretch, later)
	}
	later.Began = earlier.Began.Add(time.Second)
	if afresh := later.Since(earlier); afresh.Samples != later.Samples {
		t.Errorf("measurements that started afresh became %+v", afresh)
	}
}

// addingWriter records a span at each write, as workers do while a trace is being written.
type addingWriter struct {
	bytes.Buffer
	trace *Trace
}

func (w *addingWriter) Write(data []byte) (int, error) {
	w.trace.Add(Span{Name: "late"})
	return w.Buffer.Write(data)
}

func TestWritingATraceBlocksNoWorker(t *testing.T) {
	out := &addingWriter{trace: new(Trace)}
	out.trace.Add(Span{Name: `a "step"`, Thread: 2, Start: 1000, End: 3500})
	if err := out.trace.Write(out); err != nil {
		t.Fatal(err)
	}
	type event struct {
		Name, Ph string
		Ts, Dur  float64
	}
	var file struct{ TraceEvents []event }
	if err := json.Unmarshal(out.Bytes(), &file); err != nil {
		t.Fatal(err)
	}
	if got := file.TraceEvents[len(file.TraceEvents)-1]; got != (event{`a "step"`, "X", 1, 2.5}) {
		t.Errorf("the last event is %+v", got)
	}
}
