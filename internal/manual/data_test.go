package manual

import (
	"encoding/json"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/engine"
)

func TestPipelinesPassTheChecker(t *testing.T) {
	for _, block := range examples(t, "yaml") {
		if err := checkFragment(block.code); err != nil {
			t.Errorf("%s:\n%v", block.place, err)
		}
	}
}

func checkFragment(code string) error {
	var keys map[string]any
	if err := yaml.Unmarshal([]byte(code), &keys); err != nil {
		return err
	}
	if keys["source"] == nil {
		code += "source: {op: image_folder, root: .}\n"
	}
	if keys["outputs"] == nil && keys["graph"] == nil {
		code += "graph: [{op: decode_image}]\n"
	}
	if keys["outputs"] == nil && strings.Contains(code, "decode_audio") {
		code += "outputs: [audio]\n"
	} else if keys["outputs"] == nil {
		code += "outputs: [image]\n"
	}
	pipeline, err := engine.Parse(code)
	if err != nil {
		return err
	}
	return pipeline.Check()
}

func TestJSONParses(t *testing.T) {
	for _, block := range examples(t, "json") {
		if err := json.Unmarshal([]byte(block.code), new(any)); err != nil {
			t.Errorf("%s: %v", block.place, err)
		}
	}
}
