// Package manifest reads tables of samples, in CSV, TSV or JSON Lines, into compact columns.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// Format is how a manifest is written.
type Format string

// The formats.
const (
	CSV   Format = "csv"
	TSV   Format = "tsv"
	JSONL Format = "jsonl"
)

// maxLine is the most that one line may hold.
const maxLine = 16 << 20

// Options says how to read a manifest.
type Options struct {
	Format Format
	// Header names the columns of a table that has no header row.
	Header []string
	// Unquoted makes quotation marks in a table ordinary characters.
	Unquoted bool
}

// Binding sends the first of the named columns that a manifest has into a Column.
type Binding struct {
	Names []string
	Into  Column
}

// Column gathers the cells of one column.
type Column interface {
	add(cell) error
	// Memory is the number of bytes that the column holds.
	Memory() int64
}

// cell is one value. Items is set if JSON gave a list, and nested if it gave an object, or a list of objects or lists.
type cell struct {
	text   string
	items  []string
	nested bool
	line   int
}

func errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%d: %w", line, fmt.Errorf(format, args...))
}

// Read streams a manifest into the bound columns. The first is the files' paths, by whose name a table's header is found.
func Read(text io.Reader, options Options, bindings []Binding) error {
	if options.Format == JSONL {
		return readObjects(text, bindings)
	}
	return readTable(text, options, bindings)
}

var (
	errEncoding = errors.New(`is not UTF-8; save the file as "CSV UTF-8", or convert it with iconv`)
	errNested   = errors.New("is an object, or a list of objects or lists; reach inside it under fields, as in data: image.path")
)

func (b Binding) put(column string, value cell) (err error) {
	switch _, takesAnything := b.Into.(*Texts); {
	case !utf8.ValidString(value.text):
		err = errEncoding
	case value.nested && !takesAnything:
		err = errNested
	default:
		err = b.Into.add(value)
	}
	if err != nil {
		return errorAt(value.line, "the %s %.200q %w", column, value.text, err)
	}
	return nil
}

// find returns the place of the binding's column among names, or -1.
func (b Binding) find(names []string) int {
	for _, alike := range []func(a, b string) bool{func(a, b string) bool { return a == b }, sameName} {
		for _, wanted := range b.Names {
			for place, name := range names {
				if alike(name, wanted) {
					return place
				}
			}
		}
	}
	return -1
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "", "\u00a0", "")

// sameName takes "File Name" for file_name.
func sameName(a, b string) bool {
	return strings.EqualFold(separators.Replace(a), separators.Replace(b))
}

func (b Binding) missing(line int, present []string) error {
	return errorAt(line, "no column is named %s among %.100q; say which to read under fields", strings.Join(b.Names, " or "), present[:min(len(present), 40)])
}
