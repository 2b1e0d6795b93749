package engine

import (
	"github.com/stoker-ml/stoker/internal/diag"
	"github.com/stoker-ml/stoker/internal/fault"
)

type (
	// Error is every error that this package returns. Its field Reason says why the run ended.
	Error = fault.Error
	// Reason is why a run ended. Its method Retryable says whether starting again can help.
	Reason = fault.Reason
	// SampleError describes one bad sample by its Class, Key, Step and Detail.
	SampleError = fault.SampleError
	// Problems lists the mistakes in a pipeline file, each with File, Line, Column, Message, Suggestion and Excerpt.
	Problems = diag.Problems
)

// The reasons.
const (
	Completed         = fault.Completed
	InvalidPipeline   = fault.InvalidPipeline
	SourceUnavailable = fault.SourceUnavailable
	BadSample         = fault.BadSample
	TooManyBadSamples = fault.TooManyBadSamples
	OutOfMemory       = fault.OutOfMemory
	DeviceLost        = fault.DeviceLost
	CheckFailed       = fault.CheckFailed
	WriteFailed       = fault.WriteFailed
	Interrupted       = fault.Interrupted
	Internal          = fault.Internal
)

// ReasonOf returns the reason that an error carries, and Completed for nil.
func ReasonOf(err error) Reason { return fault.ReasonOf(err) }

// typed makes sure that an error carries its reason.
func typed(err error) error {
	if _, isTyped := err.(*Error); isTyped || err == nil { //nolint:errorlint // wrapping again would be harmless
		return err
	}
	return &Error{Reason: ReasonOf(err), Err: err}
}
