// Package fault says why a run ended and what is wrong with a sample.
package fault

import (
	"context"
	"errors"
	"fmt"
)

// Reason is why a run ended.
type Reason string

// The reasons. Reports and exit statuses use these names.
const (
	Completed         Reason = "completed"
	InvalidPipeline   Reason = "invalid_pipeline"
	SourceUnavailable Reason = "source_unavailable"
	BadSample         Reason = "bad_sample"
	TooManyBadSamples Reason = "too_many_bad_samples"
	OutOfMemory       Reason = "out_of_memory"
	DeviceLost        Reason = "device_lost"
	CheckFailed       Reason = "check_failed"
	WriteFailed       Reason = "write_failed"
	Interrupted       Reason = "interrupted"
	Internal          Reason = "internal"
)

// Retryable reports whether starting the same run again, unchanged, can succeed.
func (r Reason) Retryable() bool {
	return r == SourceUnavailable || r == DeviceLost || r == Interrupted
}

// Error is a failure with its reason.
type Error struct {
	Reason Reason
	Err    error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Errorf makes an Error, formatting as fmt.Errorf does.
func Errorf(reason Reason, format string, args ...any) error {
	return &Error{Reason: reason, Err: fmt.Errorf(format, args...)}
}

// Interruption is nil until ctx ends, and then its cause with the reason Interrupted.
func Interruption(ctx context.Context) error {
	if ctx.Err() == nil {
		return nil
	}
	return &Error{Reason: Interrupted, Err: context.Cause(ctx)}
}

// ReasonOf returns the reason that err carries, or else the generic one that fits it.
func ReasonOf(err error) Reason {
	if typed, ok := errors.AsType[*Error](err); ok {
		return typed.Reason
	}
	switch {
	case err == nil:
		return Completed
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return Interrupted
	}
	return Internal
}
