package engine

import (
	"cmp"
	"fmt"

	"github.com/stoker-ml/stoker/executor"
	"github.com/stoker-ml/stoker/gpu"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/plan"
)

// ordinal picks the GPU: the one named, or else the local rank's.
func (s *setup) ordinal() (int, error) {
	if ordinal, named := s.plan.Settings.DeviceOrdinal(); named {
		return ordinal, nil
	}
	count, err := gpu.Count()
	if err != nil || count == 0 {
		return 0, err
	}
	// Launchers that give each rank its own CUDA_VISIBLE_DEVICES leave it a single device.
	return s.process.LocalRank % count, nil
}

func (s *setup) expectedDevice() string {
	ordinal, err := s.ordinal()
	if device := s.plan.Settings.Device; device == "cpu" || device == "auto" && err != nil {
		return "cpu"
	}
	return fmt.Sprintf("cuda:%d", ordinal)
}

func (s *setup) openBackend(budget plan.Budget) (plan.Backend, error) {
	spec := plan.BackendSpec{
		BatchSize: s.plan.Settings.BatchSize, Prefetch: budget.Prefetch, Workers: budget.Workers,
		DeviceMemory: int64(s.plan.Settings.DeviceMemoryLimit), PinsToCPU: s.plan.PinsToCPU(),
	}
	if s.process.SharesCores {
		spec.RanksOnCores = s.process.LocalWorldSize
	}
	spec.Spectrograms = make([]int, len(s.plan.Outputs))
	for i, output := range s.plan.Outputs {
		if spec.Stores = append(spec.Stores, output.Store); output.Spectral() {
			spec.Spectrograms[i] = len(output.Parts)
		}
	}
	device := cmp.Or(s.device, s.plan.Settings.Device)
	if device == "cpu" {
		return executor.NewCPUBackend(spec), nil
	}
	var backend plan.Backend
	ordinal, err := s.ordinal()
	present := err == nil
	if present {
		backend, err = gpu.Open(ordinal, spec)
	}
	switch {
	case err == nil:
		return backend, nil
	case device == "auto" && present:
		s.log.Warn("running on the CPU, though there is a GPU; device: cuda would stop instead", "because", err.Error())
		return executor.NewCPUBackend(spec), nil
	case device == "auto":
		s.log.Info("running on the CPU", "because", err.Error())
		return executor.NewCPUBackend(spec), nil
	case ReasonOf(err) == OutOfMemory:
		return nil, err
	}
	return nil, fault.Errorf(DeviceLost, "device %s cannot be used: %w; device: auto or cpu runs without a GPU", device, err)
}
