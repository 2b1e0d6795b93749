//go:build !linux

package atomicfile

import (
	"errors"
	"io"
)

func createUnnamed(string, func(io.Writer) error) error { return errors.ErrUnsupported }
