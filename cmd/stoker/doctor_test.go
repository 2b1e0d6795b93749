//go:build linux && cgo && !nogpu

package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/internal/simcuda"
)

func TestDoctorFailsOnlyForWhatIsPresentAndBroken(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]struct {
		status int
		phrase string
	}{
		"SIMCUDA_DEVICES=2":                      {0, "cuda:1         Simulated GPU with 4.0 GiB; its kernels give the CPU's bytes"},
		"SIMCUDA_DEVICES=0 GODEBUG=cpu.avx2=off": {0, "portable kernels"},
		"SIMCUDA_VERSION=11080":                  {8, "driver: the NVIDIA driver is too old"},
		"SIMCUDA_FAIL=cuInit:1:803":              {8, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"},
		"SIMCUDA_FAIL=cuLaunchKernel:1:719":      {8, "cuda:0: cuLaunchKernel: CUDA_ERROR_LAUNCH_FAILED"},
		"SIMCUDA_FAIL=cuMemcpyHtoDAsync:3:700":   {8, "cuda:0: cuMemcpyHtoDAsync"},
		"SIMCUDA_CORRUPT=1":                      {8, "cuda:0: the kernels' bytes differ from the CPU's"},
		"SIMCUDA_ECC=2":                          {8, "cuda:0 health: 2 uncorrected memory errors"},
		"SIMCUDA_FAIL=nvmlInit:1:18":             {8, "NVML did not start: Driver/library version mismatch"},

		"SIMCUDA_FAIL=nvmlDeviceGetHandleByUUID:1:15": {8, "cuda:0 health: NVML cannot find the device"},
	} {
		command := stokerCommand(t, "doctor")
		command.Env = slices.Concat(os.Environ(), simcuda.Env(t), strings.Fields(settings))
		result := finish(t, command)
		said := result.stdout
		if want.status != 0 {
			_, said, _ = strings.Cut(result.stderr, "check_failed: ")
		}
		if result.status != want.status || !strings.Contains(said, want.phrase) {
			t.Errorf("with %s, want %+v, got %+v", settings, want, result)
		}
	}
}
