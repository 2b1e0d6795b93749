package meter

import (
	"cmp"
	"fmt"
	"math"
	"slices"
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

func (s Stats) judge() Verdict {
	// flatOut is the rate at which workers would get through some of their present work, if they never waited.
	flatOut := func(work float64) float64 {
		return float64(s.Samples*int64(max(s.Settings.Workers, s.Settings.Cores))) / max(work, s.Workers.Busy/100, 1e-9)
	}
	idle, busiest := s.WorkerLoad() < Saturated, slices.MaxFunc(s.Steps, func(a, b Step) int { return cmp.Compare(a.Seconds, b.Seconds) })
	switch {
	case s.TrainerWait() < Starved:
		return Verdict{"trainer", fmt.Sprintf("The trainer is the slow side: it waits for data %s of the time.", percent(s.TrainerWait())),
			flatOut(s.Workers.Busy), "The loader needs no change."}
	case s.Settings.MemoryBound && (idle || s.Settings.Workers < s.Settings.Cores), ratio(s.Steps[Memory].Seconds, s.Workers.Busy) > 1-Saturated:
		return Verdict{"memory", "There is too little memory to keep the workers busy.",
			flatOut(s.Workers.Busy - s.Steps[Memory].Seconds), fmt.Sprintf("Try memory_limit: %dMiB, or a smaller batch_size.", 4*s.Settings.MemoryLimit>>20)}
	case idle && s.Workers.WaitingForInput > s.Workers.WaitingForRoom:
		return Verdict{"storage", fmt.Sprintf("Storage is the bottleneck: the workers wait for data %s of the time.", percent(1-s.WorkerLoad())),
			flatOut(s.Workers.Busy), storageAdvice}
	case idle && s.Device.Busy > s.Trainer.WaitingForInput/2:
		return Verdict{"transfer", "The transfer to the device is the bottleneck.", flatOut(s.Workers.Busy), transferAdvice}
	}
	verdict := Verdict{Bottleneck: busiest.Name, IfFixed: s.Rate() * s.Workers.Busy / max(s.Workers.Busy-busiest.Seconds, s.Workers.Busy/100)}
	var subject string
	switch {
	case busiest.Name == FixedSteps[Storage]:
		subject, verdict.Advice = "Storage", storageAdvice
	case busiest.Name == FixedSteps[Transfer]:
		subject, verdict.Advice = "The transfer into batches", transferAdvice
	case strings.HasPrefix(busiest.Name, "decode_"):
		subject, verdict.Advice = "Decoding", "Try more cores, or a cache step. For JPEG, run stoker scan first, and set reduce_to if the files are much larger than the output."
	default:
		subject, verdict.Advice = "The step "+busiest.Name, "Try more cores, device: cuda, or moving the step after a crop or before a cache step."
	}
	verdict.Explanation = fmt.Sprintf("%s is the bottleneck: it takes %s of the workers' time.", subject, percent(ratio(busiest.Seconds, s.Workers.Busy)))
	if idle {
		verdict.Advice = fmt.Sprintf("The workers are idle %s of the time; try prefetch: %d.", percent(1-s.WorkerLoad()), 2*s.Settings.Prefetch)
	} else if s.Settings.Workers < s.Settings.Cores {
		verdict.Advice = fmt.Sprintf("Try workers: %d.", s.Settings.Cores)
	}
	return verdict
}

const (
	storageAdvice  = "Try a faster disk, a local copy, or shards in place of single files. Leave workers on auto, which adds more while they wait."
	transferAdvice = "Try smaller outputs, such as dtype: float16."
)

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
