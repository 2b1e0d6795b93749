// Package diag collects what is wrong with a pipeline file and prints it with excerpts.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/storage"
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
		excerpt, caret := p.clipped()
		fmt.Fprintf(&text, "%s:%d:%d: %s\n%5d | %s\n      | %s%s", p.File, p.Line, p.Column, p.Message,
			p.Line, excerpt, strings.Repeat(" ", caret), strings.Repeat("^", min(max(p.width, 1), margin)))
	}
	if p.Suggestion != "" {
		fmt.Fprintf(&text, "\n      = %s", p.Suggestion)
	}
	return text.String()
}

// margin is the most characters that are shown on either side of a problem.
const margin = 100

// clipped returns the excerpt as a terminal can show it, and the number of characters before the problem.
func (p Problem) clipped() (excerpt string, caret int) {
	line := []rune(p.Excerpt)
	at := min(max(p.Column-1, 0), len(line))
	line = line[max(at-margin, 0):min(at+margin, len(line))]
	for i, character := range line {
		if unicode.IsControl(character) {
			line[i] = ' '
		}
	}
	return string(line), min(at, margin)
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
	return &Report{file: file, lines: strings.Split(Plain(text), "\n")}
}

// Plain returns a file's text as UTF-8 with Unix line ends, which is what lines and columns count in.
func Plain(text string) string {
	text, _, _ = transform.String(encoding.BOMOverride(transform.Nop), text) // what cannot be decoded is replaced
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
}

// Add records a problem at a node, or with the whole file if the node is nil.
func (r *Report) Add(at *yaml.Node, message, suggestion string) {
	problem := Problem{File: r.file, Message: storage.Mask(message), Suggestion: storage.Mask(suggestion)}
	if at != nil && at.Line > 0 && len(r.problems) < maxProblems {
		problem.Line, problem.Column = min(at.Line, len(r.lines)), at.Column
		problem.Excerpt, problem.width = storage.Mask(r.lines[problem.Line-1]), width(r.lines[problem.Line-1], at)
	}
	if len(r.problems) < maxProblems && !slices.Contains(r.problems, problem) {
		r.problems = append(r.problems, problem)
	}
}

// width is the length of a value as its line spells it, which quotes and parameters make differ from the value's own.
func width(line string, at *yaml.Node) int {
	characters := []rune(line)
	rest := string(characters[min(at.Column-1, len(characters)):])
	for _, spelling := range []string{at.Value, `"` + at.Value + `"`, "'" + at.Value + "'"} {
		if strings.HasPrefix(rest, spelling) {
			return utf8.RuneCountInString(spelling)
		}
	}
	return utf8.RuneCountInString(rest[:strings.IndexAny(rest+" ", " ,]")])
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
