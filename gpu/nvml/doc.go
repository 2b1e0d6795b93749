// Package nvml lets Stoker use NVIDIA's management library. Import it for its effect:
//
//	import _ "github.com/stoker-ml/stoker/gpu/nvml"
//
// Workers then keep to the CPUs near their GPU, and Stats has the GPU's free memory, utilization and health.
// It does nothing outside Linux, without cgo, or where the library is not installed.
// A program that imports it must not be linked with -z now.
package nvml
