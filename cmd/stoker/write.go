package main

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/stoker-ml/stoker/engine"
)

// cannotWrite gives an error in writing its reason. It returns nil for nil.
func cannotWrite(what string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.EPIPE):
		return &engine.Error{Reason: engine.Interrupted, Err: errors.New("the reader closed the pipe")}
	}
	return &engine.Error{Reason: engine.WriteFailed, Err: fmt.Errorf("cannot write %s: %w", what, err)}
}

// printf writes a command's result to standard output.
func printf(format string, args ...any) error {
	_, err := fmt.Printf(format, args...)
	return cannotWrite("the output", err)
}
