package config_test

import (
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/engine"
)

func TestSpellingsOfOneValue(t *testing.T) {
	const start = "source: {op: image_folder, root: photos}\noutputs: [image]\nbatch_size: 5\ngraph:\n- op: decode_image\n"
	set := func(value any) []engine.Param { return []engine.Param{engine.Set("s", value)} }
	for _, c := range []struct {
		name, text string
		params     []engine.Param
	}{
		{"plain", "- {op: resize, size: [20, 30]}", nil},
		{"in brackets", "- {op: resize, size: [$h, '${w}']}\nparams: {h: 20, w: 30}", nil},
		{"joined text", "- {op: resize, size: ['${h}0', 30]}\nparams: {h: 2}", nil},
		{"list", "- {op: resize, size: $s}\nparams: {s: [20, 30]}", nil},
		{"list of parameters", "- {op: resize, size: $s}\nparams: {h: 20, s: [$h, 30]}", nil},
		{"whole step", "- $s\nparams: {s: {op: resize, size: [20, 30]}}", nil},
		{"operator", "- {op: $s, size: [20, 30]}\nparams: {s: flip}", set("resize")},
		{"caller's text", "- {op: resize, size: $s}\nparams: {s: 1}", set("[20, 30]")},
		{"caller's slice", "- {op: resize, size: $s}\nparams: {s: }", set([]int{20, 30})},
		{"caller's number in a default", "- {op: resize, size: $l}\nparams: {s: 1, l: [$s, 30]}", set(20)},
		{"alias", "- {op: center_crop, size: &s [20, 30]}\n- {op: resize, size: *s}", nil},
		{"merge", "- &a {op: resize, size: 9}\n- {size: [20, 30], <<: *a}", nil},
		{"merge undone by null", "- &a {op: resize, size: 9, max_size: 9}\n- {<<: [*a], size: [20, 30], max_size: null}", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			pipeline, err := load(t, start+c.text, c.params...)
			if err != nil {
				t.Fatal(err)
			}
			if plan, err := pipeline.Explain(engine.Device("cpu")); !strings.Contains(plan, "uint8 [5, 20, 30, 3]") {
				t.Error(plan, err)
			}
		})
	}
}

func TestTextStaysAsGiven(t *testing.T) {
	for _, value := range []string{"007", "1.10", "true", "null", "[a", "a: b", "$s", "$$", "a=b", " a "} {
		pipeline, err := load(t, head+"params: {s: x}\nname: $$${s}", engine.Set("s", value))
		if err != nil {
			t.Fatal(err)
		}
		if got := pipeline.Name(); got != "$"+value {
			t.Errorf("%q became %q", value, got)
		}
	}
}

func TestSettingAnUndeclaredParameter(t *testing.T) {
	got := problemsOf(t, head+"params: {data: x}", engine.Set("dat", "y")).Error()
	if !strings.Contains(got, `no parameter "dat"`) || !strings.Contains(got, `did you mean "data"?`) {
		t.Error(got)
	}
}
