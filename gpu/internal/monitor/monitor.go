// Package monitor is where package nvml, if a program imports it, offers its services to package gpu.
package monitor

import (
	"errors"

	"github.com/stoker-ml/stoker/internal/meter"
)

// Device is a GPU as NVML sees it.
type Device interface {
	// NearCPUs lists the CPUs with the shortest way to the device, if that is known.
	NearCPUs() []int
	Read() meter.NVML
}

// ErrAbsent means that there is no NVML to ask.
var ErrAbsent = errors.New("NVML is not installed, or this program was built without it")

// Find looks a device up by the UUID that CUDA gives it.
var Find = func(uuid string) (Device, error) { return nil, ErrAbsent }
