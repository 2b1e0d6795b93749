//go:build linux && !nogpu

package gpu

import (
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/stoker-ml/stoker/gpu/internal/cuda"
	"github.com/stoker-ml/stoker/gpu/internal/monitor"
)

// findMonitor returns NVML's view of a device.
func findMonitor(ordinal int) (monitor.Device, error) {
	device, err := cuda.GetDevice(ordinal)
	if err != nil {
		return nil, err
	}
	uuid, err := device.UUID()
	if err != nil {
		return nil, err
	}
	return monitor.Find(uuid)
}

// nearCPUs is the allowed CPUs that are near a device. It is empty without NVML.
func nearCPUs(ordinal int, allowed *unix.CPUSet) (near unix.CPUSet) {
	if device, err := findMonitor(ordinal); err == nil {
		for _, cpu := range device.NearCPUs() {
			if allowed.IsSet(cpu) {
				near.Set(cpu)
			}
		}
	}
	return near
}

// chooseCPUs returns the CPUs to pin workers to. It is empty if pinning would change nothing,
// or would leave too few CPUs for the workers of all the ranks whose GPUs are near the same ones.
func (b *backend) chooseCPUs(ordinal, devices int) (none unix.CPUSet) {
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(unix.Getpid(), &allowed) != nil {
		return none
	}
	near, ranks := nearCPUs(ordinal, &allowed), 0
	for rank := range b.spec.RanksOnCores {
		if nearCPUs(rank%devices, &allowed) == near {
			ranks++
		}
	}
	if near == allowed || near.Count() < max(ranks, 1)*b.spec.Workers {
		return none
	}
	return near
}

// Settle never unlocks the thread, so it ends with the goroutine and no other inherits its affinity.
func (b *backend) Settle() {
	if b.cpus.Count() == 0 {
		return
	}
	if runtime.LockOSThread(); unix.Gettid() == unix.Getpid() {
		runtime.UnlockOSThread() // the main thread never ends, and its mask is taken for the process's
		return
	}
	_ = unix.SchedSetaffinity(0, &b.cpus) // refused only if the cgroup has lost those CPUs since
}
