//go:build cgo && linux

package main

import (
	"fmt"
	"slices"
	"unicode/utf8"
)

// text is a string that reaches Python whole. A byte that is not UTF-8 becomes the lone surrogate
// that os.fsdecode gives it, so that a key still names its file.
type text string

// textsOf leaves valid strings as they are, since those encode several times faster.
func textsOf(all []string) any {
	if !slices.ContainsFunc(all, func(s string) bool { return !utf8.ValidString(s) }) {
		return all
	}
	texts := make([]text, len(all))
	for i, s := range all {
		texts[i] = text(s)
	}
	return texts
}

func (t text) MarshalJSON() ([]byte, error) {
	quoted := append(make([]byte, 0, len(t)+2), '"')
	for rest := string(t); rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case r == utf8.RuneError && size == 1:
			quoted = fmt.Appendf(quoted, `\udc%02x`, rest[0])
		case r < ' ' || r == '"' || r == '\\':
			quoted = fmt.Appendf(quoted, `\u%04x`, r)
		default:
			quoted = append(quoted, rest[:size]...)
		}
		rest = rest[size:]
	}
	return append(quoted, '"'), nil
}
