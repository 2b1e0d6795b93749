package executor

import (
	"time"

	"github.com/stoker-ml/stoker/internal/meter"
)

const shortestSpan = 2 * time.Microsecond

// clock is a worker's own measurements, which it adds to the meters after each task. To keep that cheap,
// only the first sample of a task is timed step by step, and stands for the rest.
type clock struct {
	*meters
	trace       *meter.Trace
	thread      int
	detailed    bool
	start, last time.Duration
	laps        []time.Duration
	counted     [counters]int64
	spans       []meter.Span
}

func (c *clock) begin() {
	c.start = meter.Now()
	c.last, c.detailed = c.start, true
}

// lap charges the time since the last lap to a step.
func (c *clock) lap(step int) {
	if !c.detailed {
		return
	}
	now := meter.Now()
	if c.trace != nil && now-c.last >= shortestSpan {
		c.spans = append(c.spans, meter.Span{Name: c.names[step], Thread: c.thread, Start: c.last, End: now})
	}
	c.laps[step], c.last = c.laps[step]+now-c.last, now
}

// end returns the task's time.
func (c *clock) end() time.Duration {
	elapsed := meter.Now() - c.start
	scale := float64(elapsed) / float64(max(c.last-c.start, 1))
	for step, lap := range c.laps {
		if lap > 0 {
			c.nanos[step].Add(int64(float64(lap) * scale))
		}
	}
	for counter, count := range c.counted {
		if count > 0 {
			c.counts[counter].Add(count)
		}
	}
	if !c.detailed && c.trace != nil && c.start+elapsed-c.last >= shortestSpan {
		c.spans = append(c.spans, meter.Span{Name: "further samples", Thread: c.thread, Start: c.last, End: c.start + elapsed})
	}
	c.trace.Add(c.spans...)
	clear(c.laps)
	c.counted, c.spans, c.detailed = [counters]int64{}, c.spans[:0], false
	return elapsed
}

func (c *clock) countLookup(hits int, hit bool) {
	if !hit {
		hits++ // the misses come next
	}
	c.counted[hits]++
}
