package engine

import (
	"fmt"
	"iter"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"golang.org/x/sys/cpu"

	"github.com/stoker-ml/stoker/gpu"
	"github.com/stoker-ml/stoker/internal/audio"
	"github.com/stoker-ml/stoker/internal/codec"
)

// Finding is one result of Diagnose.
type Finding struct {
	Subject, Detail string
	// Failed is true if the subject is present and does not work.
	Failed bool
}

// Diagnose checks this machine: the CPU, the limits on this process, the optional codecs, NVIDIA's driver and each visible GPU.
func Diagnose() iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		driver, devices := examineDriver()
		yieldAll := func(findings ...Finding) bool {
			return !slices.ContainsFunc(findings, func(finding Finding) bool { return !yield(finding) })
		}
		more := yieldAll(examineCPU(), examineCores(), examineMemory(), examineLibraries(), driver)
		for ordinal := 0; ordinal < devices && more; ordinal++ {
			more = yieldAll(examineGPU(ordinal)...)
		}
	}
}

func examineDriver() (_ Finding, devices int) {
	version, err := gpu.Driver()
	if err == nil {
		devices, err = gpu.Count()
	}
	if err != nil {
		return troubled("driver", err), 0
	}
	return Finding{Subject: "driver", Detail: fmt.Sprintf("CUDA %s; visible devices: %d", version, devices)}, devices
}

func troubled(subject string, err error) Finding {
	return Finding{subject, err.Error(), !gpu.IsAbsence(err)}
}

func examineCPU() Finding {
	if runtime.GOARCH != "amd64" {
		return Finding{Subject: "cpu", Detail: runtime.GOARCH + ", on the portable kernels"}
	}
	features := map[string]bool{
		"AVX2": cpu.X86.HasAVX2, "BMI1": cpu.X86.HasBMI1, "BMI2": cpu.X86.HasBMI2, "F16C": cpu.X86.HasF16C, "FMA": cpu.X86.HasFMA, "POPCNT": cpu.X86.HasPOPCNT,
	}
	names := slices.Sorted(maps.Keys(features))
	if missing := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return features[name] }); len(missing) > 0 {
		return Finding{Subject: "cpu", Detail: "amd64 without " + strings.Join(missing, ", ") + ", so slower portable kernels stand in"}
	}
	return Finding{Subject: "cpu", Detail: "amd64 with " + strings.Join(names, ", ")}
}

func examineCores() Finding {
	usable, allowed := runtime.GOMAXPROCS(0), runtime.NumCPU()
	detail := fmt.Sprintf("%d usable, of %d in the affinity mask", usable, allowed)
	if usable < allowed {
		detail += "; the cgroup's quota or GOMAXPROCS sets that limit"
	}
	return Finding{Subject: "cores", Detail: detail}
}

func examineMemory() Finding {
	limit := "the cgroup sets no limit"
	if bytes, err := memlimit.FromCgroup(); err == nil {
		limit = "the cgroup allows " + humanize.IBytes(bytes)
	}
	if bytes, err := memlimit.FromSystem(); err == nil {
		limit = humanize.IBytes(bytes) + " installed; " + limit
	}
	return Finding{Subject: "memory", Detail: limit}
}

func examineLibraries() Finding {
	state := map[bool]string{true: "found", false: "not loaded, so a slower decoder stands in"}
	return Finding{Subject: "codecs", Detail: fmt.Sprintf("libwebp %s; libFLAC %s", state[codec.HasLibwebp()], state[audio.HasLibFLAC()])}
}

func examineGPU(ordinal int) []Finding {
	name := fmt.Sprintf("cuda:%d", ordinal)
	found, err := gpu.Examine(ordinal)
	if err != nil {
		return []Finding{{name, strings.TrimPrefix(err.Error(), name+": "), true}}
	}
	device := Finding{Subject: name, Detail: fmt.Sprintf("%s with %s; its kernels give the CPU's bytes; copies to it run at %.1f GB/s",
		found.Name, humanize.IBytes(uint64(found.MemoryTotal)), found.Bandwidth/1e9)}
	switch health, nvml := name+" health", found.NVML; {
	case found.Unmonitored != nil:
		return []Finding{device, troubled(health, found.Unmonitored)}
	case nvml.Problem != "":
		return []Finding{device, {health, nvml.Problem, true}}
	default:
		return []Finding{device, {Subject: health, Detail: fmt.Sprintf("%s free, %.0f%% busy, %d °C, UUID %s",
			humanize.IBytes(uint64(nvml.MemoryFree)), 100*nvml.Utilization, nvml.Celsius, found.UUID)}}
	}
}
