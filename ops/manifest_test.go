package ops_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestManifestsReadLikeTheCleanOne(t *testing.T) {
	const pipeline = `
source:
  op: file_list
  files: FILE
  fields: {data: path, label: class, tags: {dtype: float32, shape: 3}, score: {dtype: float32}, id: {dtype: int64}, caption: {kind: text}}
outputs: [label, tags, score, id, caption]`
	const (
		clean = "path,class,tags,score,id,caption\né 1.jpg,dog,a|c,0.5,9007199254740993,\"Say \"\"hi\"\", Rex\"\nb.jpg,cat,b,-2,7,\n"
		want  = "[cat dog]\né 1.jpg [1] [1 0 1] [0.5] [9007199254740993] \"Say \\\"hi\\\", Rex\"\nb.jpg [0] [0 1 0] [-2] [7] \"\""
	)
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	tabs := replace(", R", ", R", ",", "\t")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(tabs)
	must(t, err)
	for name, content := range map[string]string{
		"clean.csv":      clean,
		"windows.CSV":    "\ufeff" + replace("\n", "\r\n"),
		"macintosh.csv":  replace("\n", "\r"),
		"semicolons.csv": "sep=;\n" + replace(", R", ", R", ",", ";"),
		"titled.csv":     "My \"best\" data,,\n\n" + replace("path,class", " Path , CLASS", "\n", ",,\n,,,\n"),
		"pandas.csv":     replace("path", ",path", "é", "0,é", "b.jpg", "1,b.jpg", "a|c", `"['a', 'c']"`, ",7,", ",7.0,"),
		"joined.csv":     replace("\nb.jpg", "\npath,class,tags,score,id,caption\nb.jpg"),
		"two-marks.csv":  "\ufeff" + replace("\nb.jpg", "\n\ufeffpath,class,tags,score,id,caption\nb.jpg"),
		"numpy.csv":      replace("a|c", "['a' 'c']"),
		"tabs.tsv":       strings.TrimSuffix(tabs, "\n"),
		"unicode.tsv":    wide,
		"objects.jsonl": `{"path": "\u00e9 1.jpg", "class": "dog", "tags": ["a", "c"], "score": 0.5, "id": 9007199254740993, "caption": "Say \"hi\", Rex"}` + "\r\n\r\n" +
			`{"caption": null, "id": "7", "score": -2e0, "tags": "b", "Class": "cat ", "path": "b.jpg", "more": {}}`,
	} {
		wantSpelt(t, name, spelt(t, folderOf(t, name, content), strings.Replace(pipeline, "FILE", name, 1)), want)
	}
}

func TestManifestColumns(t *testing.T) {
	const several, wrong = "fields: {data: path, label: {shape: -1}}", "invalid_pipeline: m.csv:"
	const score, text = "fields: {data: path, label: {dtype: float32}}", "fields: {data: path, label: {kind: text}}"
	for _, c := range []struct{ keys, content, want string }{
		{"", "File Name,target\na,10\nb,-1", "[]\na [10]\nb [-1]"},
		{"classes: [dog, cat]", "path,label\na,cat\nb,0", "[dog cat]\na [1]\nb [0]"},
		{"classes: [10, 20]", "path,label\na,20", "[10 20]\na [1]"},
		{"classes_file: names", "path,label\na,y", "[x y]\na [1]"},
		{"header: [label, path]", "3,a", "[]\na [3]"},
		{"class_weights: {x: 0}", "path,label\na,x\nb,y", "[x y]\nb [1]\nb [1]"},
		{several, "path,label\na,3;1\nb,", "[]\na [3 1]\nb []"},
		{several + ", separator: ' '", "path,label\na,haze  road", "[haze road]\na [0 1]"},
		{several, "path\tlabel\na\t['tench, Tinca', 'eel']\nb\t[]", "[eel tench, Tinca]\na [1 0]\nb []"},
		{several + ", separator: ' '", "path,label\na,\"['x', \"\"y's\"\"]\"", "[x y's]\na [0 1]"},
		{"fields: {data: path, label: [kind]}", "path,kind\na,3", "[]\na [3]"},
		{score + ", decimal_comma: true", "path;label\na;0,25", "[]\na [0.25]"},
		{text + ", quoted: false", "path\tlabel\na\t\"Hi\" he said\nb\t5\" nail", "[]\na \"\\\"Hi\\\" he said\"\nb \"5\\\" nail\""},
		{"format: jsonl, fields: {data: image.path, label: meta.ids.1}", `{"image": {"path": "a"}, "meta": {"ids": [4, 5]}}`, "[]\na [5]"},

		{"", "a,1\nb,2", wrong + `1: no column is named path...["a" "1"]...with header...`},
		{"", "title\npath,kind\na,1", wrong + `2: no column is named label...["path" "kind"]...`},
		{"", "path,label,label\na,1,2", wrong + `1: two columns are named "label"`},
		{"", "path,label\n\na,b,1", wrong + "3: the row has 3 cells for 2 columns..."},
		{"", "path,label\na", wrong + `2: ...ends before the column "label"`},
		{"", "path,label\na,1\n\"b,2\nc,3", wrong + "3: ...quoted: false..."},
		{"", "path,label\n\xe9,1", wrong + "2: ...is not UTF-8..."},
		{"", "PK\x03\x04\x14\x00", wrong + "1: ...workbook..."},
		{"", "path,label\n,1", wrong + `2: the path "" is empty`},
		{"", "path,label\na,1\nb,#N/A", wrong + `3: the label "#N/A" and line 2's "1" are not both...`},
		{"", "path,label\na,1.2E+03", wrong + "2: ...plain digits..."},
		{"", "path,label\na,4294967296", wrong + "2: ...32 bits..."},
		{"", "path,label\na,Dog\nb,dog", wrong + "3: ...differ only in letter case..."},
		{"", "path,label\na,\u00e9\nb,e\u0301", wrong + "3: ...Unicode form..."},
		{"classes: [a, b, a]", "path,label\na,a", `invalid_pipeline: the class "a" is listed twice`},
		{"classes: [cat]", "path,label\na,cats", wrong + `2: ...did you mean "cat"?`},
		{"classes: [10, 20]", "path,label\na,1", wrong + "2: ...not one of the 2 given classes..."},
		{several, "path,label\na,haze road", wrong + "2: ...set separator..."},
		{"fields: {data: path, label: {dtype: float32, shape: 2}}", "path,label\na,0|2", wrong + "2: ...room for 0 to 1"},
		{score, "path;label\na;0,25", wrong + "2: ...decimal_comma..."},
		{score, "path,label\na,NaN", wrong + "2: ...finite..."},
		{"format: jsonl", "[\n{}]", wrong + "1: this is a JSON array..."},
		{"format: jsonl", "{\"path\": \"a\", \"label\": 1}\n{\"path\": \"b\", \"lab", wrong + "2: expected one whole JSON object..."},
		{"format: jsonl", `{"path": "a", "label": [1]}`, wrong + "1: ...is a list..."},
		{"format: jsonl", `{"path": {"path": "a"}, "label": 1}`, wrong + "1: ...is an object..."},
		{"format: jsonl", `{"path": "a", "label": {"id": 1}}`, wrong + "1: ...is an object..."},
		{"format: jsonl, " + several, `{"path": "a", "label": [{"id": 1}]}`, wrong + "1: ...is an object..."},
		{several, "path,label\na,['x' y]", wrong + "2: ...quotation marks..."},
		{"", "path,label\n", "source_unavailable: m.csv lists no files"},
		{"format: list, classes: [a]", "a 1", "invalid_pipeline: ...takes no classes..."},
		{"fields: {label: label}", "", "invalid_pipeline: ...the first field must be the column of paths..."},
	} {
		root := folderOf(t, "m.csv", c.content, "names", "x\ny\n")
		wantSpelt(t, c.keys+" on "+c.content, spelt(t, root, "outputs: [label]\nsource: {op: file_list, files: m.csv, "+c.keys+"}"), c.want)
	}
}

func TestDeeplyNestedJSONIsRefused(t *testing.T) {
	root := folderOf(t, "m.jsonl", `{"path": `+strings.Repeat("[", 15<<20))
	wantSpelt(t, "brackets", spelt(t, root, "outputs: [label]\nsource: {op: file_list, files: m.jsonl}"), "invalid_pipeline: m.jsonl:1: expected one whole JSON object...")
}

func TestManifestWithTwoFilesOnAServer(t *testing.T) {
	root := folderOf(t, "m.csv", "image,mask\na.png,masks/a.png", "a.png", grayPNG(t, 1, 2), "masks/a.png", grayPNG(t, 3, 4))
	server := httptest.NewServer(http.FileServer(http.Dir(root)))
	defer server.Close()
	for _, list := range []string{"m.csv", server.URL + "/m.csv"} {
		source := "source: {op: file_list, files: '" + list + "', fields: {data: image, mask: mask}}"
		wantSpelt(t, list, spelt(t, root, source+flipWithMask), "[]\na.png [2 1] [4 3]")
	}
}
