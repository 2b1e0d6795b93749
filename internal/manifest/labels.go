package manifest

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/stoker-ml/stoker/internal/diag"
)

// Labels is a column of classes, written as numbers or as names. Resolve must follow the reading.
type Labels struct {
	// Several allows any number of labels in a row.
	Several bool
	// Separator stands between several labels. By default it is any of , ; and |.
	Separator string
	// Classes is the names in label order. Resolve sets it to the sorted names if it is nil.
	Classes []string
	// Width, unless it is 0, is the number of labels that there is room for.
	Width int

	// labels holds places in spellings until Resolve.
	labels    []int32
	ends      []int
	spellings []cell
	places    map[string]int32
	counts    map[int32]int
}

func (l *Labels) add(value cell) error {
	if !l.Several {
		if value.items != nil {
			return errList
		}
		return l.addOne(value.text, value.line)
	}
	items, err := l.split(value)
	for i := 0; i < len(items) && err == nil; i++ {
		err = l.addOne(items[i], value.line)
	}
	l.ends = append(l.ends, len(l.labels))
	return err
}

const marks = ",;|"

// split also reads a list in square brackets, as pandas saves it.
func (l *Labels) split(value cell) ([]string, error) {
	if value.items != nil {
		return value.items, nil
	}
	text := value.text
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		if text = strings.TrimSpace(text[1 : len(text)-1]); isQuoted(text) {
			return splitQuoted(text, marks+l.Separator)
		}
	}
	items := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(marks, r) })
	if l.Separator != "" {
		items = strings.Split(text, l.Separator)
	}
	for i := range items {
		if items[i] = strings.TrimSpace(items[i]); l.Separator == "" && l.Classes == nil && strings.Contains(items[i], " ") {
			return nil, errors.New(`has a space, which may or may not part two labels; set separator, for example to " " or ";"`)
		}
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" }), nil
}

func isQuoted(text string) bool { return strings.HasPrefix(text, "'") || strings.HasPrefix(text, `"`) }

// splitQuoted reads 'a', 'b' as Python writes a list, and 'a' 'b' as NumPy writes an array. A name may hold any mark.
func splitQuoted(text, between string) (items []string, err error) {
	for between += " \r\n"; text != ""; text = strings.TrimLeft(text, between) {
		item, rest, closed := strings.Cut(text[1:], text[:1])
		if !isQuoted(text) || !closed {
			return nil, errors.New("has quotation marks, but not around each of its labels")
		}
		if text = rest; item != "" {
			items = append(items, item)
		}
	}
	return items, nil
}

func (l *Labels) addOne(text string, line int) error {
	if text = strings.TrimSpace(text); text == "" {
		return errEmpty
	}
	place, known := l.places[text]
	if !known {
		if l.places == nil {
			l.places = map[string]int32{}
		}
		text, place = strings.Clone(text), int32(len(l.spellings))
		l.spellings, l.places[text] = append(l.spellings, cell{text: text, line: line}), place
	}
	l.labels = append(l.labels, place)
	return nil
}

// Resolve turns names into labels.
func (l *Labels) Resolve() error {
	if l.Classes == nil {
		if err := l.findClasses(); err != nil {
			return err
		}
	}
	byName := make(map[string]int64, len(l.Classes))
	for label, name := range l.Classes {
		byName[name] = int64(label)
	}
	// Where classes are named by numbers, an unknown number is not a place in the list.
	numbered := slices.ContainsFunc(l.Classes, isWhole)
	labels := make([]int32, len(l.spellings))
	for i, spelling := range l.spellings {
		label, known := byName[spelling.text]
		if !known && !numbered {
			label, known = whole(spelling.text)
		}
		switch {
		case !known || l.Classes != nil && label >= int64(len(l.Classes)):
			return errorAt(spelling.line, "the label %.200q is not one of the %d given classes; %s", spelling.text, len(l.Classes), diag.Suggest(spelling.text, l.Classes))
		case l.Width > 0 && (label < 0 || label >= int64(l.Width)):
			return errorAt(spelling.line, "the label %.200q is number %d, and the field's shape has room for 0 to %d", spelling.text, label, l.Width-1)
		case label < math.MinInt32 || label > math.MaxInt32:
			return errorAt(spelling.line, "the label %d does not fit in 32 bits; read the column as a field of another name", label)
		}
		labels[i] = int32(label)
	}
	l.counts = map[int32]int{}
	for i, place := range l.labels {
		if l.labels[i] = labels[place]; l.Several {
			l.counts[labels[place]]++
		}
	}
	l.spellings, l.places = nil, nil
	return nil
}

var numeral = regexp.MustCompile(`^[-+]?[\d.,]*\d([eE][-+]\d+)?$`)

func isWhole(text string) bool {
	_, is := whole(text)
	return is
}

// findClasses refuses to guess, since one stray cell would renumber every class.
func (l *Labels) findClasses() error {
	const advice = "correct it, or list the names with classes"
	folded := map[string]string{}
	for _, spelling := range l.spellings {
		first, name := l.spellings[0], spelling.text
		plain := strings.TrimRight(strings.ToLower(norm.NFKC.String(name)), ".")
		switch other, seen := folded[plain]; {
		case isWhole(name) != isWhole(first.text):
			return errorAt(spelling.line, "the label %.200q and line %d's %.200q are not both names or both whole numbers; %s", name, first.line, first.text, advice)
		case isWhole(name):
			continue
		case numeral.MatchString(name):
			return errorAt(spelling.line, "the label %.200q is neither a name nor a whole number in plain digits; declare a real number with dtype: float32", name)
		case seen:
			return errorAt(spelling.line, "the labels %+.200q and %+.200q differ only in letter case, Unicode form or a full stop; %s", name, other, advice)
		}
		l.Classes, folded[plain] = append(l.Classes, name), name
	}
	slices.Sort(l.Classes)
	return nil
}

// At is one row's labels.
func (l *Labels) At(row int) []int32 {
	if l.Several {
		return part(l.labels, l.ends, row)
	}
	return l.labels[row : row+1]
}

// Rarest is a row's least common label, or -1 if it has none.
func (l *Labels) Rarest(row int) int {
	labels := l.At(row)
	if len(labels) == 0 {
		return -1
	}
	return int(slices.MinFunc(labels, func(a, b int32) int { return l.counts[a] - l.counts[b] }))
}

// Memory is the number of bytes that the column holds.
func (l *Labels) Memory() int64 { return int64(4*cap(l.labels) + 8*cap(l.ends)) }
