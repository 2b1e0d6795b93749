package meter

// GPU is the device stage at one moment. Sizes are in bytes.
type GPU struct {
	// Device is "cuda:N".
	Device string `json:"device"`
	Name   string `json:"name"`
	UUID   string `json:"uuid"`
	// Streams has the state of each stream worker.
	Streams []StreamState `json:"streams"`
	// MemoryHeld is what this loader has allocated, of the device's MemoryTotal.
	MemoryHeld  int64 `json:"memory_held"`
	MemoryLimit int64 `json:"memory_limit"`
	MemoryTotal int64 `json:"memory_total"`
	// Recoveries counts the times that the stage started again, with less prefetched, for want of memory.
	Recoveries int64 `json:"recoveries"`
	// PinnedCPUs is the number of CPUs near the device that workers keep to, or 0 if they are not pinned.
	PinnedCPUs int `json:"pinned_cpus"`
	// NVML is nil without that library.
	NVML *NVML `json:"nvml,omitempty"`
}

// StreamState is where a stream worker is in its life.
type StreamState string

// The states.
const (
	Recovering StreamState = "recovering" // starting, or starting again
	Ready      StreamState = "ready"
	Draining   StreamState = "draining" // finishing its work, or at rest after that
	Failed     StreamState = "failed"
)

// NVML describes the whole device, other processes included. What the device does not report is zero.
type NVML struct {
	MemoryFree int64 `json:"memory_free"`
	// Utilization is the share of the time, from 0 to 1, that some kernel ran lately.
	Utilization float64 `json:"utilization"`
	Celsius     int     `json:"celsius"`
	// UncorrectedErrors counts damaged reads of memory since the driver was loaded.
	UncorrectedErrors int64 `json:"uncorrected_errors"`
	// Problem is empty for a healthy device.
	Problem string `json:"problem,omitempty"`
}
