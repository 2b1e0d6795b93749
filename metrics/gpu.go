package metrics

import (
	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/internal/meter"
)

var gpuFamilies = []family{
	gauge("gpu_info", "The loader's GPU; always 1.",
		onGPU(func(gpu *meter.GPU, emit emit) { emit(1, gpu.Device, gpu.Name, gpu.UUID) }), "device", "name", "uuid"),
	gauge("gpu_memory_bytes", "What the loader holds of the GPU's memory, the most that it may hold, and the GPU's total.",
		onGPU(func(gpu *meter.GPU, emit emit) {
			emitEach(map[string]int64{"held": gpu.MemoryHeld, "limit": gpu.MemoryLimit, "total": gpu.MemoryTotal}, emit)
		}), "kind"),
	gauge("gpu_streams", "Stream workers in each state.",
		onGPU(func(gpu *meter.GPU, emit emit) {
			counts := map[meter.StreamState]int{meter.Recovering: 0, meter.Ready: 0, meter.Draining: 0, meter.Failed: 0}
			for _, state := range gpu.Streams {
				counts[state]++
			}
			emitEach(counts, emit)
		}), "state"),
	counter("gpu_recoveries", "Times that the GPU stage started again for want of memory.",
		onGPU(func(gpu *meter.GPU, emit emit) { emit(float64(gpu.Recoveries)) })),
	gauge("gpu_free_memory_bytes", "The GPU's memory that no process uses.",
		fromNVML(func(nvml *meter.NVML) float64 { return float64(nvml.MemoryFree) })),
	gauge("gpu_utilization_ratio", "The share of the time that any process's kernel ran lately.",
		fromNVML(func(nvml *meter.NVML) float64 { return nvml.Utilization })),
	gauge("gpu_temperature_celsius", "The GPU's temperature.",
		fromNVML(func(nvml *meter.NVML) float64 { return float64(nvml.Celsius) })),
	counter("gpu_uncorrected_errors", "Damaged reads of the GPU's memory since the driver was loaded.",
		fromNVML(func(nvml *meter.NVML) float64 { return float64(nvml.UncorrectedErrors) })),
	gauge("gpu_healthy", "0 if NVML reports a problem, and otherwise 1.",
		fromNVML(func(nvml *meter.NVML) float64 {
			if nvml.Problem != "" {
				return 0
			}
			return 1
		})),
}

func onGPU(read func(*meter.GPU, emit)) reader {
	return func(s *engine.Stats, emit emit) {
		if s.GPU != nil {
			read(s.GPU, emit)
		}
	}
}

func fromNVML(read func(*meter.NVML) float64) reader {
	return onGPU(func(gpu *meter.GPU, emit emit) {
		if gpu.NVML != nil {
			emit(read(gpu.NVML))
		}
	})
}
