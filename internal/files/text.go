package files

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"iter"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/storage"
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

// ReadText reads a text file, local or remote.
func ReadText(ctx context.Context, location string) (Text, error) {
	var content strings.Builder
	err := Stream(ctx, location, func(text io.Reader, size int64) error {
		content.Grow(int(size))
		_, err := io.Copy(&content, text)
		return err
	})
	return Text{path: storage.Redact(location), content: content.String()}, err
}

// streamBuffer makes the requests for a remote file few.
const streamBuffer = 4 << 20

// Stream passes a local or remote text file to read, as UTF-8 if it has a byte-order mark, along with its size as stored.
func Stream(ctx context.Context, location string, read func(text io.Reader, size int64) error) error {
	entries, err := storage.Expand(ctx, []string{location})
	if err != nil {
		return err
	}
	if len(entries) > 1 {
		return fault.Errorf(fault.InvalidPipeline, "%s matches %d files, where one is expected", storage.Redact(location), len(entries))
	}
	object, err := storage.Open(ctx, entries[0])
	if err != nil {
		return err
	}
	defer object.Close()
	size := entries[0].Size
	stored := bufio.NewReaderSize(io.NewSectionReader(objectReader{ctx, object}, 0, size), int(min(size, streamBuffer)))
	return read(transform.NewReader(stored, unicode.BOMOverride(transform.Nop)), size)
}

type objectReader struct {
	ctx    context.Context
	object storage.Object
}

func (r objectReader) ReadAt(p []byte, offset int64) (int, error) {
	return r.object.ReadAt(r.ctx, p, offset)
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
	return fault.Errorf(fault.InvalidPipeline, "%s:%d: %s: %.200q", t.path, line.Number, fmt.Sprintf(format, args...), storage.Mask(line.Text))
}
