package meter

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"
)

// maxSpans bounds a trace's memory. It is also about what Perfetto opens comfortably.
const maxSpans = 1 << 20

// Span is a stretch of time on one thread.
type Span struct {
	Name       string
	Thread     int
	Start, End time.Duration
}

// TrainerThread is the trainer's. Workers count from 1.
const TrainerThread = 0

// Trace keeps the first spans of a run in memory, so that no worker ever waits for a file. A nil Trace keeps none.
type Trace struct {
	mutex sync.Mutex
	spans []Span
}

// Add keeps spans while there is room.
func (t *Trace) Add(spans ...Span) {
	if t == nil {
		return
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.spans = append(t.spans, spans[:min(len(spans), maxSpans-len(t.spans))]...)
}

// Write writes the Trace Event Format, which Perfetto reads.
func (t *Trace) Write(out io.Writer) error {
	t.mutex.Lock()
	spans := t.spans // they are only appended to, so a slow writer need not hold up the workers
	t.mutex.Unlock()
	type event struct {
		Name     string            `json:"name"`
		Phase    string            `json:"ph"`
		Process  int               `json:"pid"`
		Thread   int               `json:"tid"`
		Start    float64           `json:"ts"`
		Duration float64           `json:"dur,omitempty"`
		Args     map[string]string `json:"args,omitempty"`
	}
	buffered, separator, named := bufio.NewWriter(out), `{"traceEvents":[`, map[int]bool{}
	var err error
	emit := func(e event) {
		e.Process, e.Thread = 1, e.Thread+1    // viewers take thread 0 for the idle task
		_, _ = buffered.WriteString(separator) // Flush reports
		separator, err = ",", cmp.Or(err, json.NewEncoder(buffered).Encode(e))
	}
	emit(event{Name: "process_name", Phase: "M", Args: map[string]string{"name": "stoker"}})
	for _, span := range spans {
		if !named[span.Thread] {
			name := fmt.Sprint("worker ", span.Thread)
			if named[span.Thread] = true; span.Thread == TrainerThread {
				name = "trainer"
			}
			emit(event{Name: "thread_name", Phase: "M", Thread: span.Thread, Args: map[string]string{"name": name}})
		}
		emit(event{Name: span.Name, Phase: "X", Thread: span.Thread, Start: float64(span.Start) / 1e3, Duration: float64(span.End-span.Start) / 1e3})
	}
	_, _ = buffered.WriteString("]}\n")
	return cmp.Or(err, buffered.Flush())
}
