// Package meter describes where a run's time goes, and names its bottleneck.
package meter

import (
	"maps"
	"slices"
	"time"

	"github.com/stoker-ml/stoker/internal/fault"
)

// Stats is a run's measurements. Times are in seconds. Counts and times add up from its first epoch;
// depths, memory and settings are those of the moment.
type Stats struct {
	// Began is when the counts were last zero.
	Began   time.Time `json:"began"`
	Seconds float64   `json:"seconds"`
	// CPUSeconds is the whole process's, the trainer's included.
	CPUSeconds float64 `json:"cpu_seconds"`
	// Batches and Samples are what the trainer has received.
	Batches   int64                 `json:"batches"`
	Samples   int64                 `json:"samples"`
	BytesRead int64                 `json:"bytes_read"`
	Skipped   map[fault.Class]int64 `json:"skipped"`

	ReadAhead Stage `json:"read_ahead"`
	Workers   Stage `json:"workers"`
	// Device.Busy is the part of its work that the trainer had to wait for.
	Device Stage `json:"device"`
	// Trainer.WaitingForInput is the time that the loader has cost it.
	Trainer Stage `json:"trainer"`
	// Steps divides the workers' busy time. The first three are always storage, memory and transfer.
	Steps []Step `json:"steps"`

	SeekIndex Lookups `json:"seek_index"`
	Cache     Lookups `json:"cache"`
	// Memory is the bytes in use, by pool.
	Memory   map[string]int64 `json:"memory"`
	Settings Settings         `json:"settings"`
	// GPU is nil if batches stay on the CPU.
	GPU *GPU `json:"gpu,omitempty"`
}

// Stage is one part of the way from storage to the trainer. The times of its threads add up.
type Stage struct {
	Busy            float64 `json:"busy_seconds"`
	WaitingForInput float64 `json:"input_wait_seconds"`
	WaitingForRoom  float64 `json:"room_wait_seconds"`
	// Depth is the number of batches that the stage holds, or for the trainer that are ready for it.
	Depth int `json:"depth"`
}

// Step is the workers' time for one step of the graph. Fused steps count as the one that does the work.
type Step struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
	// MayWait is true for storage and for plain Go functions, which can take time without using a core.
	MayWait bool `json:"may_wait,omitempty"`
}

// The steps that every run has.
const (
	Storage  = iota // reading
	Memory          // waiting for room to decode a large sample
	Transfer        // copying into the batch, or towards the device
	FirstStep
)

// FixedSteps names them.
var FixedSteps = []string{"storage", "memory", "transfer"}

// Lookups counts the uses of a cache.
type Lookups struct {
	Hits   int64 `json:"hits"`
	Misses int64 `json:"misses"`
}

// Settings is what is in force, whether the user or the advisor set it.
type Settings struct {
	Cores     int `json:"cores"`
	Workers   int `json:"workers"`
	Prefetch  int `json:"prefetch"`
	ReadAhead int `json:"read_ahead"`
	Streams   int `json:"streams"`
	// MemoryBound is true if memory_limit keeps the workers or the prefetch depth below what the run could use.
	MemoryBound bool  `json:"memory_bound"`
	MemoryLimit int64 `json:"memory_limit"`
	// Updates counts the advisor's changes.
	Updates int64 `json:"updates"`
}

// Since is what happened between an earlier measurement and this one. If the counts have begun again, it is all of this one.
func (s Stats) Since(earlier Stats) Stats {
	if !earlier.Began.Equal(s.Began) || len(earlier.Steps) != len(s.Steps) {
		return s
	}
	s.Seconds, s.CPUSeconds = s.Seconds-earlier.Seconds, s.CPUSeconds-earlier.CPUSeconds
	s.Batches, s.Samples, s.BytesRead = s.Batches-earlier.Batches, s.Samples-earlier.Samples, s.BytesRead-earlier.BytesRead
	s.ReadAhead, s.Workers = s.ReadAhead.since(earlier.ReadAhead), s.Workers.since(earlier.Workers)
	s.Device, s.Trainer = s.Device.since(earlier.Device), s.Trainer.since(earlier.Trainer)
	s.SeekIndex, s.Cache = s.SeekIndex.since(earlier.SeekIndex), s.Cache.since(earlier.Cache)
	s = Clone(s)
	for i := range s.Steps {
		s.Steps[i].Seconds -= earlier.Steps[i].Seconds
	}
	for class := range s.Skipped {
		s.Skipped[class] -= earlier.Skipped[class]
	}
	return s
}

// Clone returns measurements whose maps and steps may be changed.
func Clone(s Stats) Stats {
	s.Steps, s.Skipped, s.Memory = slices.Clone(s.Steps), maps.Clone(s.Skipped), maps.Clone(s.Memory)
	return s
}

func (s Stage) since(earlier Stage) Stage {
	return Stage{s.Busy - earlier.Busy, s.WaitingForInput - earlier.WaitingForInput, s.WaitingForRoom - earlier.WaitingForRoom, s.Depth}
}

func (l Lookups) since(earlier Lookups) Lookups {
	return Lookups{l.Hits - earlier.Hits, l.Misses - earlier.Misses}
}

// Rate is the samples that the trainer received in a second.
func (s Stats) Rate() float64 { return ratio(float64(s.Samples), s.Seconds) }

// TrainerWait is the share of its time that the trainer waited for batches.
func (s Stats) TrainerWait() float64 { return ratio(s.Trainer.WaitingForInput, s.Seconds) }

// WorkerLoad is the share of their time that the workers were busy.
func (s Stats) WorkerLoad() float64 {
	return ratio(s.Workers.Busy, s.Workers.Busy+s.Workers.WaitingForInput+s.Workers.WaitingForRoom)
}

// CoreLoad is the share of this rank's cores that the process used.
func (s Stats) CoreLoad() float64 { return ratio(s.CPUSeconds, s.Seconds*float64(s.Settings.Cores)) }

// Share is a step's part of the workers' busy time.
func (s Stats) Share(step int) float64 { return ratio(s.Steps[step].Seconds, s.Workers.Busy) }

func ratio(a, b float64) float64 {
	if b <= 0 {
		return 0
	}
	return a / b
}
