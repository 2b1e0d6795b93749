package fault

import "fmt"

// Class is what kind of thing is wrong with a sample.
type Class string

// The classes of bad samples.
const (
	Corrupt     Class = "corrupt"
	Unsupported Class = "unsupported"
	OverLimit   Class = "over_limit"
	Unreadable  Class = "unreadable"
)

// SampleError describes one bad sample. It wraps nothing, so a file that is cut short never matches io.EOF.
type SampleError struct {
	Class  Class  `json:"class"`
	Key    string `json:"key"`
	Step   string `json:"step"`
	Detail string `json:"detail"`
}

func (e *SampleError) Error() string {
	return fmt.Sprintf("%q: %s: %s: %s", e.Key, e.Step, e.Class, e.Detail)
}

// Errorf makes a SampleError of this class. The executor adds the key and the step.
func (c Class) Errorf(format string, args ...any) error {
	return &SampleError{Class: c, Detail: fmt.Sprintf(format, args...)}
}
