package files

import (
	"fmt"
	"io"
	"iter"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/stoker-ml/stoker/internal/fault"
)

// Text is a file of lines.
type Text struct {
	path, content string
}

// Line is a line that is not blank, without the space around it.
type Line struct {
	Text          string
	Number, start int
}

// ReadText reads a text file.
func ReadText(path string) (Text, error) {
	file, err := os.Open(path)
	if err != nil {
		return Text{}, &fault.Error{Reason: fault.SourceUnavailable, Err: err}
	}
	defer file.Close()
	var content strings.Builder
	if info, err := file.Stat(); err == nil {
		content.Grow(int(info.Size()))
	}
	if _, err := io.Copy(&content, transform.NewReader(file, unicode.BOMOverride(transform.Nop))); err != nil {
		return Text{}, &fault.Error{Reason: fault.SourceUnavailable, Err: err}
	}
	return Text{path: path, content: content.String()}, nil
}

// Lines yields the lines that are not blank.
func (t Text) Lines() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for start, number := 0, 1; start < len(t.content); number++ {
			line := t.content[start:]
			if end := strings.IndexByte(line, '\n'); end >= 0 {
				line = line[:end+1]
			}
			if end := strings.IndexByte(line, '\r'); end >= 0 && line[end:] != "\r\n" {
				line = line[:end+1]
			}
			if text := strings.TrimSpace(line); text != "" && !yield(Line{text, number, start + strings.Index(line, text)}) {
				return
			}
			start += len(line)
		}
	}
}

// Pair splits a line at its last run of spaces or tabs, so that the first part may contain spaces.
func (l Line) Pair() (key, value string) {
	cut := strings.LastIndexAny(l.Text, " \t") + 1
	return strings.TrimRight(l.Text[:cut], " \t"), l.Text[cut:]
}

// Errorf reports a line that cannot be understood.
func (t Text) Errorf(line Line, format string, args ...any) error {
	return fault.Errorf(fault.InvalidPipeline, "%s:%d: %s: %.200q", t.path, line.Number, fmt.Sprintf(format, args...), line.Text)
}
