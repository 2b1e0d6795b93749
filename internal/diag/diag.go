// Package diag collects what is wrong with a pipeline file and prints it with excerpts.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/fault"
)

// Problem is one mistake in a pipeline file. Line and Column count from 1, and are 0 if it has no place.
type Problem struct {
	File         string
	Line, Column int
	Message      string
	Suggestion   string
	// Excerpt is the text of the line.
	Excerpt string

	width int
}

func (p Problem) String() string {
	var text strings.Builder
	if p.Line == 0 {
		fmt.Fprintf(&text, "%s: %s", p.File, p.Message)
	} else {
		fmt.Fprintf(&text, "%s:%d:%d: %s\n%5d | %s\n      | %s%s", p.File, p.Line, p.Column, p.Message,
			p.Line, p.Excerpt, strings.Repeat(" ", p.Column-1), strings.Repeat("^", max(p.width, 1)))
	}
	if p.Suggestion != "" {
		fmt.Fprintf(&text, "\n      = %s", p.Suggestion)
	}
	return text.String()
}

// Problems is every mistake in a file, in the order of its lines.
type Problems []Problem

func (p Problems) Error() string {
	texts := make([]string, len(p))
	for i, problem := range p {
		texts[i] = problem.String()
	}
	return strings.Join(texts, "\n\n")
}

// maxProblems keeps the report on a file that is no pipeline at all short and quick.
const maxProblems = 100

// Report gathers the problems of one file.
type Report struct {
	file     string
	lines    []string
	problems Problems
}

// NewReport starts a report on a file with the given name and text.
func NewReport(file, text string) *Report {
	text = strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n", "\t", " ").Replace(text)
	return &Report{file: file, lines: strings.Split(text, "\n")}
}

// Add records a problem at a node, or with the whole file if the node is nil.
func (r *Report) Add(at *yaml.Node, message, suggestion string) {
	problem := Problem{File: r.file, Message: message, Suggestion: suggestion}
	if at != nil && at.Line > 0 && len(r.problems) < maxProblems {
		problem.Line, problem.Column = min(at.Line, len(r.lines)), at.Column
		problem.Excerpt = r.lines[problem.Line-1]
		problem.width = min(utf8.RuneCountInString(at.Value), utf8.RuneCountInString(problem.Excerpt)-at.Column+1)
	}
	if len(r.problems) < maxProblems && !slices.Contains(r.problems, problem) {
		r.problems = append(r.problems, problem)
	}
}

// Err returns the problems as an invalid_pipeline error, or nil if there are none.
func (r *Report) Err() error {
	if len(r.problems) == 0 {
		return nil
	}
	slices.SortStableFunc(r.problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return &fault.Error{Reason: fault.InvalidPipeline, Err: r.problems}
}
