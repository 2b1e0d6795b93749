package manifest

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// headSize is how far into a table its header is looked for, since people put titles above it.
const headSize = 64 << 10

// rows returns a table's next row, and the line where it starts.
type rows func() (cells []string, line int, err error)

func readTable(text io.Reader, options Options, bindings []Binding) error {
	buffered := bufio.NewReaderSize(text, headSize)
	head, err := buffered.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if bytes.IndexByte(head, 0) >= 0 {
		return errorAt(1, `the file has NUL bytes, like a workbook or UTF-16 with no byte-order mark; save it as "CSV UTF-8"`)
	}
	if text = buffered; !bytes.Contains(head, []byte("\n")) { // as in Excel's "Macintosh" formats
		head, text = bytes.ReplaceAll(head, []byte("\r"), []byte("\n")), transform.NewReader(buffered, returnsToFeeds)
	}
	layout := layout{header: options.Header, delimiter: map[Format]rune{CSV: ',', TSV: '\t'}[options.Format]}
	if layout.header == nil {
		if err := layout.findHeader(string(head), bindings[0]); err != nil {
			return err
		}
	}
	buffered = bufio.NewReader(text)
	for range layout.line {
		if _, err := buffered.ReadString('\n'); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	if options.Unquoted {
		return layout.read(plainRows(buffered, layout.delimiter), bindings)
	}
	return layout.read(quotedRows(buffered, layout.delimiter), bindings)
}

var returnsToFeeds = runes.If(runes.Predicate(func(r rune) bool { return r == '\r' }), runes.Map(func(rune) rune { return '\n' }), nil)

// layout is a table's header, its line, and what separates the cells.
type layout struct {
	header    []string
	line      int
	delimiter rune
}

// findHeader takes the first line in which some delimiter sets apart the column of paths.
// Spreadsheets choose the delimiter by the user's country, whatever the file's suffix.
func (l *layout) findHeader(head string, paths Binding) error {
	var widest []string
	for line := range strings.Lines(head) {
		l.line++
		for _, delimiter := range []rune{l.delimiter, ',', ';', '\t', '|'} {
			cells, _, _ := quotedRows(strings.NewReader(line), delimiter)() // a line that is no row has no cells
			if cells = trim(cells); paths.find(cells) >= 0 {
				l.header, l.delimiter = cells, delimiter
				return nil
			} else if len(cells) > len(widest) {
				widest = cells
			}
		}
	}
	return fmt.Errorf("%w, or name the columns with header if the table has no header row", paths.missing(1, widest))
}

// trim removes the space around cells, and the empty cells at the end.
func trim(cells []string) []string {
	if len(cells) > 0 { // tables that were joined each begin with a byte-order mark
		cells[0] = strings.TrimPrefix(cells[0], "\ufeff")
	}
	count := 0
	for i := range cells {
		if cells[i] = strings.TrimSpace(cells[i]); cells[i] != "" {
			count = i + 1
		}
	}
	return cells[:count]
}

func (l *layout) read(next rows, bindings []Binding) error {
	places := make([]int, len(bindings))
	for i, binding := range bindings {
		if places[i] = binding.find(l.header); places[i] < 0 {
			return binding.missing(max(l.line, 1), l.header)
		}
		if name := l.header[places[i]]; slices.Contains(l.header[places[i]+1:], name) {
			return errorAt(max(l.line, 1), "two columns are named %q", name)
		}
	}
	needed := slices.Max(places) + 1
	for {
		cells, line, err := next()
		line += l.line
		if errors.Is(err, io.EOF) {
			return nil
		} else if syntax, isSyntax := errors.AsType[*csv.ParseError](err); isSyntax {
			return errorAt(l.line+syntax.StartLine, "%w; double each quotation mark inside a quoted cell, or set quoted: false if the table quotes nothing", syntax.Err)
		} else if err != nil {
			return errorAt(line, "%w", err)
		}
		switch filled := trim(cells); {
		case len(filled) == 0, slices.Equal(filled, l.header): // tables that were joined repeat their header
			continue
		case len(filled) > len(l.header):
			return errorAt(line, "the row has %d cells for %d columns; put quotation marks around a cell that holds %q", len(filled), len(l.header), l.delimiter)
		case len(cells) < needed:
			return errorAt(line, "the row %.200q ends before the column %q", cells, l.header[needed-1])
		}
		for i, binding := range bindings {
			if err := binding.put(l.header[places[i]], cell{text: cells[places[i]], line: line}); err != nil {
				return err
			}
		}
	}
}

func quotedRows(text io.Reader, delimiter rune) rows {
	reader := csv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord, reader.TrimLeadingSpace = delimiter, -1, true, delimiter != '\t'
	line := 0
	return func() ([]string, int, error) {
		cells, err := reader.Read()
		if err != nil {
			return nil, line + 1, err
		}
		line, _ = reader.FieldPos(0)
		return cells, line, nil
	}
}

func plainRows(text io.Reader, delimiter rune) rows {
	next := lines(text)
	return func() ([]string, int, error) {
		row, line, err := next()
		return strings.Split(row, string(delimiter)), line, err
	}
}

// lines returns a function that gives each line and its number, and then io.EOF.
func lines(text io.Reader) func() (string, int, error) {
	scanner, line := bufio.NewScanner(text), 0
	scanner.Buffer(nil, maxLine)
	return func() (string, int, error) {
		line++
		switch {
		case scanner.Scan() && scanner.Err() == nil:
			return scanner.Text(), line, nil
		case errors.Is(scanner.Err(), bufio.ErrTooLong):
			return "", line, fmt.Errorf("the line is longer than the limit of %d MiB", maxLine>>20)
		}
		return "", line, cmp.Or(scanner.Err(), io.EOF)
	}
}
