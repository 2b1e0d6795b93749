package metrics

import (
	"slices"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/internal/meter"
)

var families = slices.Concat(hostFamilies, gpuFamilies)

var hostFamilies = []family{
	counter("batches", "Batches that the trainer has received.",
		func(s *engine.Stats, emit emit) { emit(float64(s.Batches)) }),
	counter("samples", "Valid samples that the trainer has received.",
		func(s *engine.Stats, emit emit) { emit(float64(s.Samples)) }),
	counter("trainer_wait_seconds", "Time that the trainer has waited for batches.",
		func(s *engine.Stats, emit emit) { emit(s.Trainer.WaitingForInput) }),
	counter("read_bytes", "Bytes that workers have read from the source.",
		func(s *engine.Stats, emit emit) { emit(float64(s.BytesRead)) }),
	counter("skipped_samples", "Bad samples that were skipped.",
		func(s *engine.Stats, emit emit) { emitEach(s.Skipped, emit) }, "class"),
	counter("stage_seconds", "Time of all of a stage's threads, by what they did.",
		func(s *engine.Stats, emit emit) {
			for name, stage := range stages(s) {
				emit(stage.Busy, name, "busy")
				emit(stage.WaitingForInput, name, "waiting_for_input")
				emit(stage.WaitingForRoom, name, "waiting_for_room")
			}
		}, "stage", "state"),
	gauge("stage_batches", "Batches that a stage holds, or for the trainer that are ready for it.",
		func(s *engine.Stats, emit emit) {
			for name, stage := range stages(s) {
				emit(float64(stage.Depth), name)
			}
		}, "stage"),
	counter("step_seconds", "The workers' busy time, by step of the graph.",
		func(s *engine.Stats, emit emit) {
			for _, step := range s.Steps {
				emit(step.Seconds, step.Name)
			}
		}, "step"),
	counter("lookups", "Lookups of seek indexes and of cached images.",
		func(s *engine.Stats, emit emit) {
			for name, lookups := range map[string]meter.Lookups{"seek_index": s.SeekIndex, "cache": s.Cache} {
				emit(float64(lookups.Hits), name, "hit")
				emit(float64(lookups.Misses), name, "miss")
			}
		}, "table", "result"),
	gauge("memory_bytes", "Host memory in use.",
		func(s *engine.Stats, emit emit) { emitEach(s.Memory, emit) }, "pool"),
	gauge("memory_limit_bytes", "The memory_limit in force.",
		func(s *engine.Stats, emit emit) { emit(float64(s.Settings.MemoryLimit)) }),
	gauge("setting", "A setting in force, whether the user or the advisor chose it.",
		func(s *engine.Stats, emit emit) {
			emitEach(map[string]int{
				"cores": s.Settings.Cores, "workers": s.Settings.Workers, "prefetch": s.Settings.Prefetch,
				"read_ahead": s.Settings.ReadAhead, "streams": s.Settings.Streams,
			}, emit)
		}, "name"),
	counter("advisor_updates", "Updates that the advisor has made.",
		func(s *engine.Stats, emit emit) { emit(float64(s.Settings.Updates)) }),
}

func stages(s *engine.Stats) map[string]engine.Stage {
	return map[string]engine.Stage{"read_ahead": s.ReadAhead, "workers": s.Workers, "device": s.Device, "trainer": s.Trainer}
}

func emitEach[Label ~string, Value int | int64](values map[Label]Value, emit emit) {
	for label, value := range values {
		emit(float64(value), string(label))
	}
}
