package reference

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/pipelines"
)

func TestSchemaTellsGoodPipelinesFromBad(t *testing.T) {
	decode := func(encoded []byte, err error) any {
		if err != nil {
			t.Fatal(err)
		}
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
		if err != nil {
			t.Fatal(err)
		}
		return document
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", decode(JSONSchema())); err != nil {
		t.Fatal(err)
	}
	compiled := compiler.MustCompile("schema.json")
	validate := func(text string) error {
		var pipeline any
		if err := yaml.Unmarshal([]byte(text), &pipeline); err != nil {
			t.Fatal(err)
		}
		return compiled.Validate(decode(json.Marshal(pipeline)))
	}
	for _, name := range pipelines.Names() {
		text, _ := pipelines.Text(name)
		if err := validate(text); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	for step, good := range map[string]bool{
		"{op: resize, size: $side}": true, "{op: random_resized_crop, size: 9, ratio: [3/4, 2]}": true,
		"{op: one_of, choices: [{op: flip, p: 1}, []]}": true,
		"{op: random_erasing, p: 1, value: 0.5}":        true, "{op: random_erasing, p: 1, value: [1, 2, 3]}": true, "{op: random_erasing, p: 1, value: random}": true,
		"{op: resize}": false, "{op: resize, size: 2.5}": false, "{op: resize, size: 9, sise: 9}": false, "{op: flip}": false,
		"{op: flop}": false, "{op: flip, p: 2}": false, "{op: views, count: 2, steps: [{op: resize}]}": false,
	} {
		if err := validate("source: {op: image_folder, root: x}\noutputs: [image]\ngraph: [" + step + "]"); (err == nil) != good {
			t.Errorf("%s: got %v", step, err)
		}
	}
}
