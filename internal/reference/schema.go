package reference

import (
	"encoding/json"

	"github.com/stoker-ml/stoker/internal/config"
	"github.com/stoker-ml/stoker/internal/order"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/ops"
)

type schema = params.Schema

// JSONSchema describes pipeline files, so that an editor can complete and check them.
func JSONSchema() ([]byte, error) {
	step := schema{"$ref": "#/definitions/step"}
	steps := schema{"type": "array", "items": step}
	pipeline := mapping(&config.Settings{})
	for key, value := range (schema{
		"name": schema{"type": "string"}, "params": schema{"type": "object"},
		"source": byOp(true, nil), "graph": steps,
		"outputs": schema{"type": []string{"array", "string"}, "items": schema{"type": "string"}},
	}) {
		pipeline["properties"].(schema)[key] = value
	}
	pipeline["$schema"], pipeline["title"] = "http://json-schema.org/draft-07/schema#", "Stoker pipeline"
	pipeline["required"] = []string{"source", "outputs"}
	pipeline["definitions"] = schema{"step": byOp(false, schema{
		"steps": steps, "choices": schema{"type": "array", "items": schema{"anyOf": []any{step, steps}}},
	})}
	return json.Marshal(pipeline)
}

// byOp describes a mapping whose keys depend on its op. Nested replaces the schemas of the keys that hold steps.
func byOp(sources bool, nested schema) schema {
	var names []string
	var cases []schema
	for _, spec := range ops.All() {
		if spec.IsSource() != sources {
			continue
		}
		own := mapping(spec.New(), &config.Wiring{})
		if sources {
			own = mapping(spec.New(), &order.Sampling{})
			own["properties"].(schema)["shard"] = schema{"type": "boolean"}
		}
		properties := own["properties"].(schema)
		for key, value := range nested {
			if properties[key] != nil {
				properties[key] = value
			}
		}
		if properties["op"] = (schema{"description": spec.Doc}); spec.UsualP > 0 {
			own["required"] = append(own["required"].([]string), "p")
		}
		names = append(names, spec.Name)
		cases = append(cases, schema{"if": schema{"properties": schema{"op": schema{"const": spec.Name}}}, "then": own})
	}
	return schema{"type": "object", "required": []string{"op"}, "properties": schema{"op": schema{"enum": names}}, "allOf": cases}
}

func mapping(targets ...any) schema {
	properties, required := schema{}, []string{}
	for _, target := range targets {
		for _, param := range params.Of(target) {
			if properties[param.Name] = param.Schema(); param.Required {
				required = append(required, param.Name)
			}
		}
	}
	return schema{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}
