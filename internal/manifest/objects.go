package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// readObjects reads JSON Lines. A name with dots may also reach into nested objects.
func readObjects(text io.Reader, bindings []Binding) error {
	var names []string
	var values []gjson.Result
	for next := lines(text); ; {
		row, line, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return errorAt(line, "%w", err)
		}
		if row = strings.TrimSpace(row); row == "" {
			continue
		}
		if row[0] == '[' {
			return errorAt(line, "this is a JSON array, and JSON Lines has one object on each line; jq -c '.[]' converts it")
		} else if row[0] != '{' || !isJSON(row) {
			return errorAt(line, "expected one whole JSON object on each line, with no NaN, comment or trailing comma: %.200q", row)
		}
		object := gjson.Parse(row)
		names, values = names[:0], values[:0]
		object.ForEach(func(name, value gjson.Result) bool {
			names, values = append(names, name.Str), append(values, value)
			return true
		})
		if err := checkWholeClip(names, values, bindings); err != nil {
			return errorAt(line, "%w", err)
		}
		for _, binding := range bindings {
			if place := binding.find(names); place >= 0 {
				err = binding.put(names[place], cellOf(values[place], line))
			} else if at := slices.IndexFunc(binding.Names, func(path string) bool { return object.Get(path).Exists() }); at >= 0 {
				err = binding.put(binding.Names[at], cellOf(object.Get(binding.Names[at]), line))
			} else {
				err = binding.missing(line, names)
			}
			if err != nil {
				return err
			}
		}
	}
}

// isJSON leaves gjson's check to short rows, since it has no limit on nesting and a long one could overflow the stack.
func isJSON(row string) bool {
	if len(row) > 1<<16 {
		return json.Valid([]byte(row))
	}
	return gjson.Valid(row)
}

// checkWholeClip refuses a row of NeMo's that stands for a part of a recording, unless the pipeline reads where the part begins.
func checkWholeClip(names []string, values []gjson.Result, bindings []Binding) error {
	at := slices.Index(names, "offset")
	if at < 0 || values[at].Float() == 0 || !slices.Contains(names, "audio_filepath") ||
		slices.ContainsFunc(bindings, func(b Binding) bool { return b.find(names) == at }) {
		return nil
	}
	return fmt.Errorf("the clip has the offset %s, but files are read whole; cut the recordings into clips, "+
		"or declare offset: {dtype: float32} under fields and cut them yourself", values[at].Raw)
}

func cellOf(value gjson.Result, line int) cell {
	c := cell{text: value.String(), nested: value.IsObject(), line: line}
	if value.IsArray() {
		c.items = []string{}
		for _, item := range value.Array() {
			c.items, c.nested = append(c.items, item.String()), c.nested || item.Type == gjson.JSON
		}
	}
	return c
}
