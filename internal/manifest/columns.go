package manifest

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

var (
	errEmpty = errors.New("is empty")
	errList  = errors.New("is a list, where one value is expected")
)

// Paths is a column of files.
type Paths struct {
	// Add takes each path.
	Add func(path string)
}

func (p Paths) add(value cell) error {
	switch {
	case value.items != nil:
		return errList
	case value.text == "":
		return errEmpty
	case strings.ContainsRune(value.text, 0):
		return errors.New("holds a NUL")
	}
	p.Add(value.text)
	return nil
}

// Memory is 0, since Add keeps the paths.
func (Paths) Memory() int64 { return 0 }

// Texts is a column of text.
type Texts struct {
	text []byte
	ends []int
}

func (t *Texts) add(value cell) error {
	t.text = append(t.text, value.text...)
	t.ends = append(t.ends, len(t.text))
	return nil
}

// At is one row's text, which must not be changed.
func (t *Texts) At(row int) []byte { return part(t.text, t.ends, row) }

// Memory is the number of bytes that the column holds.
func (t *Texts) Memory() int64 { return int64(cap(t.text) + 8*cap(t.ends)) }

// part cuts one row out of rows that lie end to end.
func part[T any](all []T, ends []int, row int) []T {
	if row == 0 {
		return all[:ends[0]]
	}
	return all[ends[row-1]:ends[row]]
}

// Numbers is a column of real numbers.
type Numbers struct {
	// DecimalComma reads 0,5 as a half.
	DecimalComma bool
	Values       []float32
}

func (n *Numbers) add(value cell) error {
	text := value.text
	if n.DecimalComma {
		if strings.Contains(text, ".") {
			return errors.New("has a point, but decimal_comma is set; write numbers without thousands separators")
		}
		text = strings.Replace(text, ",", ".", 1)
	}
	number, err := strconv.ParseFloat(text, 32)
	switch {
	case text == "":
		return errEmpty
	case strings.Contains(text, ","):
		return errors.New("has a comma; set decimal_comma: true if it marks decimals, and remove it if it marks thousands")
	case err != nil || math.IsNaN(number) || math.IsInf(number, 0):
		return errors.New("is not a plain, finite number such as -1.5")
	}
	n.Values = append(n.Values, float32(number))
	return nil
}

// Memory is the number of bytes that the column holds.
func (n *Numbers) Memory() int64 { return int64(4 * cap(n.Values)) }

// Integers is a column of whole numbers.
type Integers struct {
	Values []int64
}

func (n *Integers) add(value cell) error {
	number, isWhole := whole(value.text)
	if !isWhole {
		return errors.New("is not a whole number in plain digits")
	}
	n.Values = append(n.Values, number)
	return nil
}

// Memory is the number of bytes that the column holds.
func (n *Integers) Memory() int64 { return int64(8 * cap(n.Values)) }

// whole also reads 3.0 and 3.00, which pandas and spreadsheets write. 3.000 may be three thousand.
func whole(text string) (int64, bool) {
	digits, fraction, _ := strings.Cut(text, ".")
	number, err := strconv.ParseInt(digits, 10, 64)
	return number, err == nil && strings.HasPrefix("00", fraction)
}
