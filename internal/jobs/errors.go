package jobs

import (
	"errors"
	"fmt"
	"runtime/debug"
)

var (
	// ErrCancelled reports tasks that did not run because their job was cancelled.
	ErrCancelled = errors.New("the job was cancelled")
	// ErrClosed reports tasks that did not run, or a call that failed, because the pool was closed.
	ErrClosed = errors.New("the pool is closed")
	// ErrMisuse reports a call that the state of a job, or its own arguments, rule out.
	ErrMisuse = errors.New("misuse of the job pool")

	errGoexit = errors.New("a task or start-up hook called runtime.Goexit")
)

// A PanicError is a panic in a task or a start-up hook.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("panic: %v\n\n%s", e.Value, e.Stack)
}

// Unwrap returns the panic's value if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// guard runs a task and reports its outcome exactly once, however the task ends.
func guard[S any](task Task[S], worker *Worker[S], report func(error)) {
	err := errGoexit
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{Value: value, Stack: debug.Stack()}
		}
		report(err)
	}()
	err = task(worker)
}
