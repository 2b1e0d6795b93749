package ops_test

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/internal/tensor"
	"github.com/stoker-ml/stoker/internal/testenv"
	"github.com/stoker-ml/stoker/ops"
)

func TestNumpyFiles(t *testing.T) {
	root := folderOf(t,
		"classes/dog/1.npy", npyOf("2,", 1.5, 2), "classes/cat/deep/1.npy", npyOf[int8]("1,", -3), "classes/cow/README", "", "classes/cat/._1.npy", "junk",
		"stray/a.npy", npyOf[uint8]("", 1), "stray/cat/a.npy", npyOf[uint8]("", 1),
		"pairs/10.npy", npyOf[uint8]("", 1), "pairs/10_y.npy", npyOf[uint8]("1,", 7), "pairs/1.npy", npyOf[uint8]("", 2), "pairs/1_y.npy", npyOf[uint8]("", 8),
		"sides/images/a.npy", npyOf[uint8]("", 1), "sides/masks/a.npy", npyOf[uint8]("", 2), "sides/odd/b.npy", npyOf[uint8]("", 2),
		"long/narrow.npy", npyOf("200,", counting[uint8](200)...), "long/wide.npy", npyOf("200,", counting[float64](200)...),
		"huge/a.npy", npyOf[float32]("1000000, 1000000", 1),
	)
	for source, want := range map[string]string{
		"classes, fields: {x: {dtype: float32, shape: -1}}":                           "[cat cow dog]\ncat/deep/1.npy [-3] [0]\ndog/1.npy [1.5 2] [2]",
		"classes, fields: {x: {dtype: float32, shape: -1}}, classes: [dog, cat]":      "[dog cat]\ncat/deep/1.npy [-3] [1]\ndog/1.npy [1.5 2] [0]",
		"classes, fields: {x: {dtype: float32, shape: -1}}, classes: [dog]":           `invalid_pipeline: the folder "cat"...`,
		"classes, fields: {x: {dtype: float32}}":                                      "bad_sample: ...x, in dog/1.npy: a sample is float64 [2], but the pipeline declares float32 []; write shape: [2]...",
		"classes, fields: {x: {dtype: uint8, shape: -1}}":                             "bad_sample: ...a sample is int8 [1], and uint8 cannot hold -3...",
		"classes, fields: {x: {shape: -1}}":                                           "invalid_pipeline: ...needs a dtype...",
		"long, fields: {x: {dtype: float32, shape: 200}}":                             fmt.Sprintf("[.]\nnarrow.npy %v [0]\nwide.npy %[1]v [0]", counting[int64](200)),
		"stray, fields: {x: {dtype: uint8}}":                                          `bad_sample: "a.npy"...outside the class folders...`,
		"huge, fields: {x: {dtype: float32, shape: [-1, -1]}}":                        "bad_sample: ...only 4 bytes follow...",
		`pairs, fields: {x: {dtype: uint8}, label: "*_y.npy"}`:                        "[]\n1.npy [2] [8]\n10.npy [1] [7]",
		`pairs, fields: {x: {dtype: uint8}, label: "*_y.npy"}, class_weights: {8: 0}`: "[]\n10.npy [1] [7]\n10.npy [1] [7]",
		"pairs, fields: {x: {dtype: uint8}, label: {}}":                               "invalid_pipeline: ...two fields are read from *.npy...",
		"pairs, fields: {x: {from: 1.npy, dtype: uint8}}":                             "invalid_pipeline: ...set rows: true...",
		`pairs, fields: {x: {from: "*_x.npy", dtype: uint8}}`:                         "source_unavailable: ...the files there are like 1.npy",
		"sides, fields: {x: {from: images/*.npy, dtype: uint8}}":                      "[.]\nimages/a.npy [1] [0]",
		"sides, fields: {x: {from: images/*.npy, dtype: uint8}, label: masks/*.npy}":  "[]\nimages/a.npy [1] [2]",
		"sides, fields: {x: {from: images/*.npy, dtype: uint8}, label: odd/*.npy}":    "invalid_pipeline: ...images/a.npy, which lacks odd/a.npy...",
	} {
		wantSpelt(t, source, spelt(t, root, "outputs: [x, label]\nsource: {op: numpy, root: "+source+"}"), want)
	}
}

func TestNumpyRows(t *testing.T) {
	root := folderOf(t,
		"x.npy", npyOf("2, 2, 3F", counting[int16](12)...), "label.npy", npyOf[uint8]("2, 1", 5, 6), "three.npy", npyOf[uint8]("3,", 1, 2, 3),
		"x_a.npy", npyOf[uint8]("1, 2", 1, 2), "x_b.npy", npyOf[uint8]("0, 2"), "x_c.npy", npyOf("2, 2", 3.0, 4, 5, 6),
		"y_a.npy", npyOf[uint8]("1,", 0), "y_b.npy", npyOf[uint8]("0,"), "y_c.npy", npyOf[int32]("2,", 1, 1),
		"huge.npy", npyOf[uint8]("1000000000000, 2", 1), "hollow.npy", npyOf[uint8]("1000000000000, 0"),
	)
	const shards = "{x: {from: x_*.npy, dtype: float32, shape: 2}, label: y_*.npy}"
	for fields, want := range map[string]string{
		"{x: {dtype: int64, shape: [2, 3]}, label: {}}": "[]\nx.npy:0 [0 4 8 2 6 10] [5]\nx.npy:1 [1 5 9 3 7 11] [6]",
		shards: "[]\nx_a.npy:0 [1 2] [0]\nx_c.npy:0 [3 4] [1]\nx_c.npy:1 [5 6] [1]",
		shards + ", classes: [a, b], class_weights: {b: 0}":    "[a b]" + strings.Repeat("\nx_a.npy:0 [1 2] [0]", 3),
		"{x: {dtype: int64, shape: [2, 2, 3]}, label: {}}":     "invalid_pipeline: x.npy: a sample is int16 [2, 3], but ...write shape: [2, 3]...",
		"{x: {dtype: int64, shape: [2, 3]}, label: three.npy}": "invalid_pipeline: three.npy has 3 rows, but its pair x.npy has 2",
		"{x: {dtype: int64, shape: [2, 3]}, label: y_*.npy}":   "invalid_pipeline: ...cannot be paired...",
		"{x: {dtype: int64, shape: [2, 3]}, label: gone.npy}":  "source_unavailable: cannot map gone.npy...",
		"{x: {from: huge.npy, dtype: uint8}, label: {}}":       "invalid_pipeline: huge.npy: ...only 1 bytes follow",
		"{x: {from: hollow.npy, dtype: uint8}, label: {}}":     "invalid_pipeline: hollow.npy: ...no rows of numbers",
	} {
		wantSpelt(t, fields, spelt(t, root, "outputs: [x, label]\nsource: {op: numpy, root: ., rows: true, fields: "+fields+"}"), want)
	}
}

func TestCorpusArraysAreNumPys(t *testing.T) {
	const script = `
import pathlib, sys, numpy
for path in pathlib.Path(sys.argv[1]).glob("*.npy"):
    array = numpy.load(path)
    array = array.astype("int64") if array.dtype == "uint64" else array
    print(path.stem, array.dtype.name, array.ndim, array.tobytes().hex())`
	corpus := testenv.Corpus(t, "npy", "npyio")
	lines, err := testenv.Python(t, "-c", script, corpus).Output()
	if err != nil || len(lines) == 0 {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(lines)) {
		var name, dtype, want string
		var rank int
		_, err := fmt.Sscan(line, &name, &dtype, &rank, &want)
		must(t, err)
		for outer := range min(rank+1, 2) { // as one sample, and as rows
			loader, err := openIn(t, t.TempDir(), fmt.Sprintf("outputs: [x]\nsource: {op: numpy, root: %q, rows: %v, fields: {x: {from: %s*.npy, dtype: %s, shape: [%s]}}}",
				corpus, outer == 1, name, dtype, strings.Repeat("-1, ", rank-outer)))
			must(t, err)
			got := ""
			for batch, err := range loader.Epoch(t.Context()) {
				must(t, err)
				got += hex.EncodeToString(batch.Tensor("x").Data)
			}
			if got != want {
				t.Errorf("%s, rows: %v: got %s, want %s", name, outer == 1, got, want)
			}
		}
	}
}

func TestStateKnowsMappedFiles(t *testing.T) {
	const rows = "outputs: [label]\nsource: {op: numpy, root: ., rows: true, fields: {label: {}}}"
	const windows = "outputs: [input]\nsource: {op: mix, sources: [{op: tokens, files: '*.npy', dtype: uint8, length: 1}]}"
	three, four := npyOf[uint8]("3,", 1, 2, 3), npyOf[uint8]("4,", 1, 2, 3, 4)
	for _, c := range []struct {
		pipeline  string
		then, now []string
		want      string
	}{
		{rows, []string{"label.npy", three}, []string{"label.npy", three}, "<nil>"},
		{rows, []string{"label.npy", three}, []string{"label.npy", npyOf[uint8]("3,", 1, 2, 4)}, "...differs in the labels;..."},
		{windows, []string{"a.npy", three, "b.npy", four}, []string{"a.npy", three, "b.npy", four}, "<nil>"},
		{windows, []string{"a.npy", three, "b.npy", four}, []string{"a.npy", four, "b.npy", three}, "...differs in the keys..."},
		{windows, []string{"a.npy", three, "b.npy", four}, []string{"a.npy", three, "c.npy", four}, "...differs in the keys..."},
	} {
		before, err := openIn(t, folderOf(t, c.then...), c.pipeline)
		must(t, err)
		after, err := openIn(t, folderOf(t, c.now...), c.pipeline)
		must(t, err)
		wantSpelt(t, c.pipeline, fmt.Sprint(after.Restore(before.State())), c.want)
	}
}

func TestMappedFileThatIsCutShort(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not let a mapped file shrink")
	}
	file := tensor.Bytes(counting[uint16](1 << 15))
	for _, size := range []int{0, len(file) / 2, len(file) - 2} {
		root := folderOf(t, "a.bin", string(file))
		loader, err := openIn(t, root, "on_error: skip\noutputs: [input]\nsource: {op: tokens, files: a.bin, dtype: uint16, length: 64}")
		must(t, err)
		must(t, os.Truncate(filepath.Join(root, "a.bin"), int64(size)))
		for _, err = range loader.Epoch(t.Context()) {
			break
		}
		wantSpelt(t, fmt.Sprint(size), fmt.Sprint(engine.ReasonOf(err), ": ", err), "source_unavailable: ...a.bin was cut short...")
	}
}

// truncate empties a file in the middle of a sample.
type truncate struct {
	Path string `param:"path" doc:"the file"`
}

func init() { ops.Register[truncate](ops.Spec{Name: "truncate", Takes: []ops.Kind{"tensor"}}) }

func (*truncate) Infer(in ops.Field) (ops.Field, error) { return in, nil }

func (o *truncate) Apply(in, out *ops.Array, _ *ops.Random) error {
	err := os.Truncate(o.Path, 0)
	out.Set(in)
	return err
}

func TestLargeFilesAreMapped(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not let a mapped file shrink")
	}
	const source = "outputs: [x]\nworkers: 1\nsource: {op: numpy, root: ., fields: {x: {dtype: float32, shape: [-1, 512]}}}\n"
	root := folderOf(t,
		"a.npy", npyOf("600, 512", counting[float32](600*512)...), "b.npy", npyOf("1, 512", counting[float32](512)...),
		"c.npy", npyOf("700, 512", counting[int64](700*512)...), "d.npy", npyOf("800, 512", counting[float32](800*512)...))
	wantSpelt(t, "corners", spelt(t, root, source+"graph: [{op: slice, index: '-1, -2:'}]"),
		"[.]\na.npy [307198 307199]\nb.npy [510 511]\nc.npy [358398 358399]\nd.npy [409598 409599]")
	wantSpelt(t, "cut short", spelt(t, root, source+fmt.Sprintf("graph: [{op: truncate, path: %q}]", filepath.Join(root, "a.npy"))),
		`bad_sample: "a.npy"...cut short while it was being read...`)
}
