package config_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/engine"
)

// head takes two lines, so the text after it starts on line 3.
const head = "source: {op: image_folder, root: photos}\noutputs: [label]\n"

// graph takes four lines, so the step after it starts on line 5.
const graph = head + "graph:\n- op: decode_image\n"

func load(t testing.TB, text string, params ...engine.Param) (*engine.Pipeline, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "p.yaml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return engine.Load(path, params...)
}

func problemsOf(t *testing.T, text string, params ...engine.Param) engine.Problems {
	t.Helper()
	pipeline, err := load(t, text, params...)
	if err == nil {
		err = pipeline.Check()
	}
	problems, listed := errors.AsType[engine.Problems](err)
	if !listed || engine.ReasonOf(err) != engine.InvalidPipeline {
		t.Fatalf("got %v, want a list of problems", err)
	}
	return problems
}

// multiplying defines a to l, each ten times the one before.
func multiplying(first, next string) string {
	text := "params:\n  a: " + first + "\n"
	for name := 'b'; name <= 'l'; name++ {
		text += fmt.Sprintf("  %c: %s\n", name, strings.NewReplacer("NEW", string(name), "OLD", string(name-1)).Replace(next))
	}
	return text + head
}

func TestOneMistakeGivesOneProblem(t *testing.T) {
	for _, c := range []struct{ name, text, at, message, suggestion string }{
		{"empty file", "# nothing\n", "0:0", "the file is empty", "stoker init"},
		{"shuffle at the top", head + "shuffle: true\n", "3:1", `no key "shuffle"`, "under source"},
		{"no mapping", "- op: flip\n", "1:1", "a pipeline is a mapping", "stoker init"},
		{"two documents", head + "---\nseed: 1\n", "4:1", "a second YAML document", "one pipeline"},
		{"tab", "source:\n\top: image_folder\n", "2:1", "not valid YAML", "indent with spaces"},
		{"indentation", graph + "- op: resize\n   size: 3\n", "6:4", "not valid YAML", "indentation"},
		{"braces in brackets", graph + "- op: resize\n  size: [${a}, 3]\n", "6:10", "forbids a bare ${a}", "write $a"},
		{"backslash", head + `name: "C:\data"`, "3:1", "not valid YAML", "single quotes"},
		{"no-break space", "name:\u00a0a\n" + head, "1:6", "no-break space", "ordinary space"},
		{"pasted fence", "```yaml\n" + head + "```\n", "1:1", "not valid YAML", "Markdown"},
		{"not text", head + "name: \xff\xd8\n", "3:1", "not valid YAML", "UTF-8"},
		{"unknown alias", head + "name: *a\n", "3:1", "unknown anchor", "alias"},
		{"alias cycle", head + "name: &a [*a]\n", "3:11", "contains it", "move it"},
		{"alias bomb", multiplying("&a [1]", "&NEW ["+strings.Repeat("*OLD,", 10)+"]"), "7:13", "aliases add more", "less deeply"},
		{"aliases of a long text", head + "name: [&a " + strings.Repeat("a", 32*999) + ",\n" + strings.Repeat("*a,\n", 200) + "]", "104:1", "aliases add more", "less deeply"},
		{"repeated key", graph + "  op: flip\n", "5:3", `"op" is already given on line 4`, "begin a new step"},
		{"list as key", head + "[a]: 1\n", "3:1", "a key cannot be a list", "${name}"},
		{"merged scalar", head + "<<: 3\n", "3:5", "merges only mappings", "alias"},

		{"unknown key", head + "batchsize: 3\n", "3:1", `no key "batchsize"`, `did you mean "batch_size"?`},
		{"misspelt required key", "source: {op: image_folder, rot: a}\noutputs: [label]", "1:28", `no key "rot"`, `"root"`},
		{"no source", "outputs: [label]\n", "1:1", `needs "source"`, "image_folder"},
		{"no outputs", "source: {op: image_folder, root: a}\n", "1:1", `needs "outputs"`, "[image, label]"},
		{"fraction as integer", head + "batch_size: 2.7\n", "3:13", `cannot be "2.7"`, "a whole number from 1"},
		{"integer too small", head + "workers: 0\n", "3:10", `cannot be "0"`, "from 1 up to 1024"},
		{"integer too large", head + "seed: 9223372036854775808\n", "3:7", "seed cannot be", "a whole number"},
		{"no boolean", head + "fuse: maybe\n", "3:7", "fuse cannot be", "true or false"},
		{"no size", head + "memory_limit: 1,5GB\n", "3:15", "memory_limit cannot be", "512MiB"},
		{"no choice", head + "last_batch: dorp\n", "3:13", "last_batch cannot be", `did you mean "drop"?`},
		{"no device", head + "device: gpu\n", "3:9", `device cannot be "gpu"`, "cuda:N"},
		{"mapping as value", head + "seed: {a: 1}\n", "3:7", "cannot be a mapping", "a whole number"},

		{"graph is no list", head + "graph: {op: flip}\n", "3:8", "a list of steps", "- op: NAME"},
		{"step without op", graph + "- resize: {size: 3}\n", "5:3", `"op" must name the operator`, `"op: resize"`},
		{"torchvision's name", graph + "- op: RandomHorizontalFlip\n- op: normalize\n", "5:7", "unknown operator", `"flip"`},
		{"source as step", graph + "- op: file_list\n", "5:7", "is no operator", "under source"},
		{"missing parameter", graph + "- op: resize\n", "5:3", `resize needs "size"`, "shorter side"},
		{"missing p", graph + "- op: flip\n", "5:7", `flip needs "p"`, "p: 0.5"},
		{"NaN", graph + "- {op: flip, p: .nan}\n", "5:17", "p cannot be", "from 0 up to 1"},
		{"p on a converter", graph + "- {op: normalize, p: 0.5}\n", "5:22", "only some samples", "remove p"},
		{"tuple", graph + "- op: resize\n  size: (2, 3)\n", "6:9", "size cannot be", "[2, 3]"},
		{"wrong length", graph + "- {op: resize, size: [1, 2, 3]}\n", "5:22", "a list of 3", "1 or 2 values"},
		{"wrong element", graph + "- {op: normalize, mean: [0, 116, 0]}\n", "5:25", "cannot be [0 116 0]", "up to 1"},
		{"backward range", graph + "- {op: random_resized_crop, size: 3, scale: [1, 0.5]}\n", "5:45", "backwards", "[0.5, 1]"},
		{"max_size with two sides", graph + "- {op: resize, size: [2, 3], max_size: 9}\n", "5:40", "a single size", "1333"},
		{"crop that never fits", graph + "- {op: resize, size: [8, 9]}\n- {op: random_crop, size: 11, padding: 1}\n", "6:27", "11 wide and 10 high", "pad_if_needed"},
		{"three means for gray", graph + "  mode: gray\n- {op: normalize, mean: [0, 0, 0]}\n", "6:25", "gray image", "one mean"},
		{"colour fill for gray", graph + "  mode: gray\n- {op: random_crop, size: 1, fill: [0, 0, 0]}\n", "6:36", "colour fill", "one level"},
		{"resized uint16", graph + "  dtype: uint16\n- {op: resize, size: 3}\n", "6:8", "16-bit", "uint8"},
		{"normalized uint16", graph + "  dtype: uint16\n- op: normalize\n", "6:7", "16-bit", "uint8"},
		{"cache after a draw", graph + "- {op: flip, p: 0.5}\n- op: cache\n", "6:7", "freeze", "above them"},

		{"unknown field", graph + "- {op: cache, in: imag}\n", "5:19", `no field "imag"`, `did you mean "image"?`},
		{"not decoded", head + "graph:\n- {op: resize, size: 3}\n", "4:8", `"data" is bytes`, "decode_image"},
		{"after normalize", graph + "- op: normalize\n- {op: flip, p: 1}\n", "6:8", "has been normalized", "above normalize"},
		{"uneven wiring", graph + "  out: [a, b]\n- op: cache\n", "5:8", "reads 1 fields and writes 2", "one field in out"},
		{"reserved name", graph + "  out: index\n- op: cache\n", "5:8", `cannot be named "index"`, "key, index, valid"},
		{"field twice", graph + "- {op: cache, in: [image, image]}\n", "5:27", "cannot be named", "once"},
		{"no graph", strings.Replace(head, "label", "image", 1), "2:11", `no field "image"`, "decode_image"},
		{"bytes as output", strings.Replace(head, "label", "data", 1), "2:11", "cannot be batched", "decode it"},
		{"output twice", strings.Replace(head, "label", "label, label", 1), "2:18", "listed twice", "remove one"},
		{"nested outputs", strings.Replace(head, "label", "label, [key]", 1), "2:18", "cannot hold a list", "each a name"},
		{"empty outputs", strings.Replace(head, "label", "", 1), "2:10", "outputs is empty", "[image, label]"},
		{"outputs without brackets", strings.Replace(head, "[label]", "key, label", 1), "2:10", "no field", "[key, label]"},

		{"params is no mapping", head + "params: [a]\n", "3:9", "must be a mapping", "name: default"},
		{"undeclared parameter", head + "params: {size: 1}\nseed: ${sise}\n", "4:7", `no parameter "sise"`, `did you mean "size"?`},
		{"parameter without value", head + "params: {a: }\nseed: $a\n", "3:10", "needs a value", "--set a=VALUE"},
		{"parameter of the wrong type", head + "params: {a: 2.7}\nseed: $a\n", "4:7", `seed cannot be "2.7"`, "whole number"},
		{"list inside text", head + "params: {a: [1]}\nname: x$a\n", "4:7", "cannot be part of a text", ""},
		{"text bomb", multiplying("x", strings.Repeat("$OLD", 10)), "9:6", "grow past", "fewer copies"},
		{"list bomb", multiplying("[x]", "["+strings.Repeat("$OLD,", 10)+"]"), "9:7", "grow past", "fewer copies"},
	} {
		t.Run(c.name, func(t *testing.T) {
			problems := problemsOf(t, c.text)
			p := problems[0]
			if len(problems) != 1 || fmt.Sprintf("%d:%d", p.Line, p.Column) != c.at ||
				!strings.Contains(p.Message, c.message) || !strings.Contains(p.Suggestion, c.suggestion) {
				t.Fatalf("want only %s: %s = %s, got\n%v", c.at, c.message, c.suggestion, problems)
			}
			if p.Line > 0 && p.Excerpt != strings.Split(c.text, "\n")[p.Line-1] {
				t.Errorf("the excerpt is %q", p.Excerpt)
			}
		})
	}
}

func TestPlacesSurviveEncodings(t *testing.T) {
	const text = head + "name: é\n\"séed\": 1\n"
	utf16 := "\xff\xfe"
	for _, character := range text {
		utf16 += string([]byte{byte(character), 0})
	}
	const want = "p.yaml:4:1: a pipeline has no key \"séed\"\n    4 | \"séed\": 1\n      | ^^^^^^\n"
	for _, saved := range []string{text, "\ufeff" + text, utf16, strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r")} {
		if got := problemsOf(t, saved).Error(); !strings.Contains(got, want) {
			t.Errorf("%q gives\n%s", saved, got)
		}
	}
}

func TestWrongFileGivesAShortPrintableReport(t *testing.T) {
	var labels strings.Builder
	for i := range 500 {
		fmt.Fprintf(&labels, `"%d.jpg": 1, "same": 2, `, i)
	}
	for _, text := range []string{"{" + labels.String() + "}", strings.Repeat("\x1b[2J\x00", 5000)} {
		if got := problemsOf(t, text).Error(); len(got) > 60_000 || strings.ContainsAny(got, "\x1b\x00") {
			t.Errorf("the report has %d bytes: %.300q", len(got), got)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(graph + "- &a {op: resize, size: [$s, 3], in: [image], out: b}\n- <<: *a\n  p: 1/2\nparams: {s: 2, l: [$s]}\n")
	f.Add(graph + "- {op: center_crop, size: 9}\n- op: cache\n- {op: random_crop, size: 3, padding: [1, 2]}\n- op: normalize\n")
	f.Fuzz(func(t *testing.T, text string) {
		pipeline, err := load(t, text)
		if err == nil {
			_, err = pipeline.Mermaid(engine.Device("cpu"))
		}
		if err != nil && (engine.ReasonOf(err) != engine.InvalidPipeline || err.Error() == "") {
			t.Fatalf("%s: %v", engine.ReasonOf(err), err)
		}
	})
}

func TestProblemsHideSignedQueries(t *testing.T) {
	problems := problemsOf(t, "source: {op: file_list, files: 'https://data.example/list?sig=secret', shufle: true}\noutputs: [label]\n")
	if text := problems.Error(); strings.Contains(text, "secret") || !strings.Contains(text, "data.example/list") {
		t.Error(text)
	}
}
