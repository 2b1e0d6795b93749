//go:build linux && cgo && !nogpu

package nvml

import (
	"fmt"
	"math/bits"
	"sync"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/stoker-ml/stoker/gpu/internal/monitor"
	"github.com/stoker-ml/stoker/internal/meter"
)

func init() { monitor.Find = find }

var start = sync.OnceValue(nvml.Init)

// find goes by UUID, because NVML's own numbering ignores CUDA_VISIBLE_DEVICES.
func find(uuid string) (monitor.Device, error) {
	if status := start(); status == nvml.ERROR_LIBRARY_NOT_FOUND {
		return nil, monitor.ErrAbsent
	} else if status != nvml.SUCCESS {
		return nil, fmt.Errorf("NVML did not start: %w", status)
	}
	handle, status := nvml.DeviceGetHandleByUUID("GPU-" + uuid)
	if status == nvml.ERROR_NOT_FOUND {
		handle, status = nvml.DeviceGetHandleByUUID("MIG-" + uuid)
	}
	if status != nvml.SUCCESS {
		return nil, fmt.Errorf("NVML cannot find the device %s: %w", uuid, status)
	}
	if board, status := handle.GetDeviceHandleFromMigDeviceHandle(); status == nvml.SUCCESS {
		return device{handle, board}, nil
	}
	return device{handle, handle}, nil
}

type device struct {
	nvml.Device
	// board is the whole GPU, which answers for the place and the temperature of its MIG slices.
	board nvml.Device
}

func (d device) NearCPUs() (cpus []int) {
	const maxCPUs = 1024 // those of a cpu_set_t
	words, status := d.board.GetCpuAffinity(maxCPUs)
	for cpu := 0; cpu < maxCPUs && status == nvml.SUCCESS; cpu++ {
		if words[cpu/bits.UintSize]>>(cpu%bits.UintSize)&1 == 1 {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

func (d device) Read() (reading meter.NVML) {
	// MIG slices, virtual GPUs and consumer cards each refuse some questions, which is no fault.
	answered := func(status nvml.Return) bool {
		if status == nvml.ERROR_GPU_IS_LOST || status == nvml.ERROR_RESET_REQUIRED {
			reading.Problem = status.Error()
		}
		return status == nvml.SUCCESS
	}
	if memory, status := d.GetMemoryInfo(); answered(status) {
		reading.MemoryFree = int64(memory.Free)
	}
	if rates, status := d.GetUtilizationRates(); answered(status) {
		reading.Utilization = float64(rates.Gpu) / 100
	}
	if celsius, status := d.board.GetTemperature(nvml.TEMPERATURE_GPU); answered(status) {
		reading.Celsius = int(celsius)
	}
	if count, status := d.GetTotalEccErrors(nvml.MEMORY_ERROR_TYPE_UNCORRECTED, nvml.VOLATILE_ECC); answered(status) && count > 0 {
		reading.UncorrectedErrors, reading.Problem = int64(count), fmt.Sprintf("%d uncorrected memory errors since the driver was loaded", count)
	}
	return reading
}
