// Package params reads YAML into tagged structs. One declaration drives decoding, checking and the reference:
//
//	Size []int `param:"size" len:"1,2" min:"1" required:"true" doc:"the side, or [height, width]"`
//
// The other tags are default (as YAML), max, above (an exclusive minimum) and enum (choices separated by commas).
// A list also accepts a single value, and a number whose default is "auto" accepts that word and stays zero.
package params

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"
)

// Path is a file or folder. Decoding makes it absolute, and takes a leading ~/ for the home folder.
// A location such as s3://bucket/key stays as it is.
type Path string

// Bytes is an amount of memory, written like 512MiB or 2GB.
type Bytes int64

// Param describes one parameter.
type Param struct {
	Name, Doc, Default string
	Required           bool

	field reflect.StructField
}

var paramsByType sync.Map

// Of lists the parameters of the struct that target points to. Callers share the list.
func Of(target any) []Param {
	if known, seen := paramsByType.Load(reflect.TypeOf(target)); seen {
		return known.([]Param)
	}
	var list []Param
	for _, field := range reflect.VisibleFields(reflect.TypeOf(target).Elem()) {
		if name, tagged := field.Tag.Lookup("param"); tagged {
			list = append(list, Param{
				Name: name, Doc: field.Tag.Get("doc"), Default: field.Tag.Get("default"),
				Required: field.Tag.Get("required") != "", field: field,
			})
		}
	}
	list = slices.Clip(list)
	paramsByType.Store(reflect.TypeOf(target), list)
	return list
}

func (p Param) in(target any) reflect.Value {
	return reflect.ValueOf(target).Elem().FieldByIndex(p.field.Index)
}

func (p Param) tag(name string) string { return p.field.Tag.Get(name) }

func (p Param) tagList(name string) []string {
	return strings.FieldsFunc(p.tag(name), func(r rune) bool { return r == ',' })
}

// Accepts says in words what values the parameter takes.
func (p Param) Accepts() string {
	if words := p.tag("accepts"); words != "" {
		return words
	}
	switch typ := p.field.Type; typ.Kind() {
	case reflect.Slice:
		if lengths := p.tagList("len"); len(lengths) > 0 {
			return fmt.Sprintf("%s values, each %s", orList(lengths), p.acceptsOne(typ.Elem()))
		}
		return "a list, each " + p.acceptsOne(typ.Elem())
	case reflect.Map:
		return "a mapping from names, each to " + p.acceptsOne(typ.Elem())
	default:
		return p.acceptsOne(typ)
	}
}

func (p Param) acceptsOne(typ reflect.Type) string {
	switch {
	case p.tag("enum") != "":
		return orList(p.tagList("enum"))
	case typ == reflect.TypeFor[Path]():
		return "a path"
	case typ == reflect.TypeFor[Bytes]():
		return "a size such as 512MiB or 2GB"
	case typ == reflect.TypeFor[*yaml.Node]():
		return "a name"
	}
	switch typ.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "text"
	case reflect.Float64:
		return "a number" + p.bounds()
	default:
		return "a whole number" + p.bounds()
	}
}

func (p Param) bounds() string {
	var text string
	if low := p.tag("min"); low != "" {
		text = " from " + low
	}
	if low := p.tag("above"); low != "" {
		text = " above " + low
	}
	if high := p.tag("max"); high != "" {
		text += " up to " + high
	}
	return text
}

func orList(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

// Changed lists the parameters that differ from their defaults, as name=value.
// Fingerprints are made from it, so that they outlive the addition of a parameter.
func Changed(target any) []string { return changed(target, "param") }

// Deciding is Changed for the parameters with the tag decides: those of a source that change what a sample holds.
func Deciding(target any) []string { return changed(target, "decides") }

func changed(target any, tag string) (list []string) {
	defaults := reflect.New(reflect.TypeOf(target).Elem()).Interface()
	SetDefaults(defaults)
	for _, param := range Of(target) {
		if value := param.in(target).Interface(); param.tag(tag) != "" && !reflect.DeepEqual(value, param.in(defaults).Interface()) {
			list = append(list, fmt.Sprintf("%s=%v", param.Name, value))
		}
	}
	return list
}
