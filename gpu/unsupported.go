//go:build !linux || nogpu

package gpu

import (
	"errors"

	"github.com/stoker-ml/stoker/internal/plan"
)

var errUnsupported = errors.New("this build has no GPU support, which needs Linux and no nogpu build tag")

// Open fails, because this build cannot load the driver.
func Open(int, plan.BackendSpec) (plan.Backend, error) { return nil, errUnsupported }

// Count fails, because this build cannot load the driver.
func Count() (int, error) { return 0, errUnsupported }

// Driver fails, because this build cannot load it.
func Driver() (string, error) { return "", absence{errUnsupported} }

// Examine fails, because this build cannot load the driver.
func Examine(int) (Examination, error) { return Examination{}, errUnsupported }
