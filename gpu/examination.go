package gpu

import (
	"errors"

	"github.com/stoker-ml/stoker/internal/meter"
)

// Examination is what Examine learns of a device.
type Examination struct {
	meter.GPU
	// Bandwidth is from pinned memory to the device, in bytes a second.
	Bandwidth float64
	// Unmonitored says why there are no readings from NVML.
	Unmonitored error
}

// absence is an error for something that is not there, as opposed to broken.
type absence struct{ error }

// IsAbsence reports whether an error of Driver, or Unmonitored, only says that there is nothing to use.
func IsAbsence(err error) bool { return errors.As(err, new(absence)) }
