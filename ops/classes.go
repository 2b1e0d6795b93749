package ops

import (
	"context"
	"slices"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/files"
	"github.com/stoker-ml/stoker/internal/params"
)

// classList is the parameters that fix a source's labels, so that they agree across splits.
type classList struct {
	Classes     []string    `param:"classes" doc:"the class names in label order; by default those found, sorted"`
	ClassesFile params.Path `param:"classes_file" doc:"a file with those names, one to a line, as stoker classes prints them"`
}

func (c *classList) Check() error {
	if c.Classes != nil && c.ClassesFile != "" {
		return &Mistake{Param: "classes_file", Message: "classes and classes_file are both given", Suggestion: "keep one of them"}
	}
	return nil
}

// givenClasses is nil if the pipeline gives none.
func (c *classList) givenClasses(ctx context.Context) (names []string, err error) {
	if names = c.Classes; c.ClassesFile != "" {
		var text files.Text
		text, err = files.ReadText(ctx, string(c.ClassesFile))
		for line := range text.Lines() {
			names = append(names, line.Text)
		}
	}
	sorted := slices.Sorted(slices.Values(names))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return nil, fault.Errorf(fault.InvalidPipeline, "the class %q is listed twice", sorted[i])
		}
	}
	return names, err
}
