package params

import (
	"reflect"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"
)

// Schema is a part of a JSON Schema.
type Schema = map[string]any

// Schema describes the parameter to editors, which see a file before its params are substituted.
func (p Param) Schema() Schema {
	choices := []any{p.schemaOf(p.field.Type), Schema{"type": "string", "pattern": `\$`}}
	if p.Default == "auto" {
		choices = append(choices, Schema{"const": "auto"})
	}
	return Schema{"description": p.Doc, "anyOf": choices}
}

func (p Param) schemaOf(typ reflect.Type) Schema {
	switch {
	case p.tag("accepts") != "", typ == reflect.TypeFor[*yaml.Node](), typ == reflect.TypeFor[Bytes]():
		return Schema{}
	case typ.Kind() == reflect.Slice:
		item := p.schemaOf(typ.Elem())
		list := Schema{"type": "array", "items": Schema{"anyOf": []any{item, Schema{"type": "string", "pattern": `\$`}}}}
		lengths := p.tagList("len")
		if len(lengths) > 0 {
			list["minItems"], _ = strconv.Atoi(lengths[0])
			list["maxItems"], _ = strconv.Atoi(lengths[len(lengths)-1])
		}
		if len(lengths) > 0 && !slices.Contains(lengths, "1") {
			return list
		}
		return Schema{"anyOf": []any{item, list}}
	case p.tag("enum") != "":
		return Schema{"enum": p.tagList("enum")}
	}
	switch typ.Kind() {
	case reflect.Map:
		return Schema{"type": "object", "additionalProperties": p.schemaOf(typ.Elem())}
	case reflect.Bool:
		return Schema{"type": "boolean"}
	case reflect.String:
		return Schema{"type": []string{"string", "number"}}
	case reflect.Int, reflect.Int64:
		return p.bounded(Schema{"type": "integer"})
	case reflect.Float64:
		return p.bounded(Schema{"type": []string{"number", "string"}, "pattern": `^[-+.\deE]+(/\d+)?$`})
	default:
		return Schema{}
	}
}

func (p Param) bounded(schema Schema) Schema {
	for tag, keyword := range map[string]string{"min": "minimum", "max": "maximum", "above": "exclusiveMinimum"} {
		if bound, err := strconv.ParseFloat(p.tag(tag), 64); err == nil {
			schema[keyword] = bound
		}
	}
	return schema
}
