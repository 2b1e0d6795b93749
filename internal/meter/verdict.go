package meter

import (
	"fmt"
	"math"
	"strings"
)

// Verdict names what limits a run.
type Verdict struct {
	// Bottleneck is "storage", "transfer", "memory", "trainer" or the name of a step.
	Bottleneck  string `json:"bottleneck"`
	Explanation string `json:"explanation"`
	// IfFixed is the samples a second to expect if the bottleneck cost nothing.
	IfFixed float64 `json:"samples_per_second_if_fixed"`
	Advice  string  `json:"advice"`
}

const (
	// Starved is the share of its time that a trainer may wait before the loader counts as the slow side.
	Starved = 0.03
	// Saturated is the load above which workers have no time to spare.
	Saturated = 0.8
	// CoresFull is the load above which another worker would find no core.
	CoresFull = 0.92
	// Crowded is the share of the workers' time that waiting for memory may take before it counts as the cause.
	Crowded = 0.2
)

// Verdict judges a stretch of a run. Use Since to leave out its start.
func (s Stats) Verdict() Verdict {
	if s.Samples == 0 {
		return Verdict{Explanation: "No batch has arrived yet."}
	}
	verdict := s.judge()
	if verdict.Bottleneck != "trainer" && s.Trainer.Busy > 0 {
		verdict.IfFixed = min(verdict.IfFixed, float64(s.Samples)/s.Trainer.Busy)
	}
	verdict.IfFixed = math.Round(max(verdict.IfFixed, s.Rate()))
	return verdict
}

const noStep = -1

func (s Stats) judge() Verdict {
	idle, busiest, everyCore := s.WorkerLoad() < Saturated, s.busiestStep(), max(s.Settings.Workers, s.Settings.Cores)
	switch {
	case s.TrainerWait() < Starved:
		return Verdict{"trainer", fmt.Sprintf("The trainer is the slow side: it waits for data %s of the time.", percent(s.TrainerWait())),
			s.rateWithout(noStep, everyCore), "The loader needs no change."}
	case idle && s.Workers.WaitingForInput > s.Workers.WaitingForRoom:
		return Verdict{"storage", fmt.Sprintf("Storage is the bottleneck: the workers wait for data %s of the time.", percent(1-s.WorkerLoad())),
			s.rateWithout(Storage, s.Settings.Workers), storageAdvice}
	case idle && s.Device.Busy > s.Trainer.WaitingForInput/2:
		return Verdict{"transfer", "The transfer to the device is the bottleneck.", s.rateWithout(noStep, s.Settings.Workers), transferAdvice}
	case s.Settings.MemoryBound && (idle || s.Settings.Workers < s.Settings.Cores), s.Share(Memory) > Crowded, busiest == Memory:
		return Verdict{"memory", "There is too little memory to keep the cores busy.",
			s.rateWithout(Memory, everyCore), fmt.Sprintf("Try memory_limit: %dMiB, or a smaller batch_size.", 4*s.Settings.MemoryLimit>>20)}
	}
	return s.blame(busiest)
}

func (s Stats) blame(step int) Verdict {
	verdict := Verdict{Bottleneck: s.Steps[step].Name, IfFixed: s.rateWithout(step, s.Settings.Workers)}
	var subject string
	switch {
	case step == Storage:
		subject, verdict.Advice = "Storage", storageAdvice
	case step == Transfer:
		subject, verdict.Advice = "The transfer into batches", transferAdvice
	case strings.HasPrefix(verdict.Bottleneck, "decode_"):
		subject, verdict.Advice = "Decoding", "Try more cores, or a cache step. For JPEG, run stoker scan first, and set reduce_to if the files are much larger than the output."
	default:
		subject, verdict.Advice = "The step "+verdict.Bottleneck, "Try more cores, or moving the step after a crop or before a cache step."
	}
	verdict.Explanation = fmt.Sprintf("%s is the bottleneck: it takes %s of the workers' time.", subject, percent(s.Share(step)))
	if s.WorkerLoad() < Saturated {
		verdict.Advice = fmt.Sprintf("The workers are idle %s of the time; try prefetch: %d.", percent(1-s.WorkerLoad()), 2*s.Settings.Prefetch)
	} else if s.Settings.Workers < s.Settings.Cores {
		verdict.Advice = fmt.Sprintf("Try workers: %d.", s.Settings.Cores)
	}
	return verdict
}

// busiestStep leaves out storage if extra workers already hide it, since what they wait for then is a core.
func (s Stats) busiestStep() int {
	busiest := Storage
	if s.Settings.Workers > s.Settings.Cores && s.CoreLoad() >= CoresFull {
		busiest = Memory
	}
	for step := busiest; step < len(s.Steps); step++ {
		if s.Steps[step].Seconds > s.Steps[busiest].Seconds {
			busiest = step
		}
	}
	return busiest
}

// rateWithout is the rate of workers that never idle, if one step cost nothing. Waiting is shared among
// all of them, and computing only among those that have a core.
func (s Stats) rateWithout(free, workers int) float64 {
	var all, computing float64
	for i, step := range s.Steps {
		if i == free {
			continue
		}
		if all += step.Seconds; i >= Transfer {
			computing += step.Seconds
		}
	}
	seconds := max(all/float64(workers), min(computing, s.CPUSeconds)/float64(s.Settings.Cores), s.Seconds/maxGain)
	return float64(s.Samples) / seconds
}

// maxGain is as far as the measurements can be stretched.
const maxGain = 100

const (
	storageAdvice  = "Try a faster disk, a local copy, or shards in place of single files. Leave workers on auto, which adds more while they wait."
	transferAdvice = "Try smaller outputs, such as dtype: float16."
)

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
