package container_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/internal/container"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/tensor"
	"github.com/stoker-ml/stoker/internal/testenv"
	"github.com/stoker-ml/stoker/pipelines"
)

// readBack is what a format's own tool found in a file.
type readBack struct {
	File          string
	Fields        []container.Field
	Rows          [][]string
	Keys, Classes []string
}

func TestFormatsAgreeWithTheirOwnTools(t *testing.T) {
	t.Parallel()
	python, folder := testenv.Tool(t, "formats", "bin", "python"), t.TempDir()
	for _, class := range get(filepath.Glob(filepath.Join(testenv.Corpus(t, "imagenet"), "n*")))[:12] {
		must(os.Symlink(class, filepath.Join(folder, filepath.Base(class))))
	}
	pixels := imagenetPixels(t, "op: image_folder\n  root: "+folder)

	formats := map[string]func() container.Format{"webdataset": container.Tar, "tfrecord": container.TFRecord, "parquet": container.Parquet}
	for name, format := range formats {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out := t.TempDir()
			script := exec.CommandContext(t.Context(), python, "testdata/formats.py", name, out, testenv.Corpus(t), folder)
			script.Env, script.Stderr = append(os.Environ(), "HF_HUB_OFFLINE=1"), t.Output()
			for line := range bytes.Lines(get(script.Output())) {
				var want readBack
				must(json.Unmarshal(line, &want))
				t.Run(filepath.Base(want.File), func(t *testing.T) { compare(t, format(), want) })
			}
			equal(t, "pixels and labels", imagenetPixels(t, fmt.Sprintf("op: %s\n  files: %s/images-*", name, out)), pixels)
		})
	}
}

func compare(t *testing.T, format container.Format, want readBack) {
	label := slices.IndexFunc(want.Fields, func(field container.Field) bool { return field.Name == "label" })
	config := container.Config{Format: format, Files: []string{want.File}, Fields: want.Fields, Label: label}
	dataset, err := container.Open(t.Context(), config, slog.Default())
	if err != nil {
		t.Fatal(err)
	}
	defer dataset.Close()
	equal(t, "samples", dataset.Len(), len(want.Rows))
	equal(t, "classes", dataset.Classes(), want.Classes)
	var array tensor.Array
	for index, row := range want.Rows {
		if want.Keys != nil {
			equal(t, "key", dataset.Key(index), want.Keys[index])
		}
		for field, wanted := range row {
			array.Shape = nil
			err := dataset.Read(index, field, &array)
			got := fmt.Sprint(array.Shape, " ", crc32.ChecksumIEEE(array.Data))
			if _, isBad := errors.AsType[*fault.SampleError](err); isBad {
				got = "bad"
			}
			if got != wanted {
				t.Fatalf("%s of sample %d is %s (%v), want %s", want.Fields[field].Name, index, got, err, wanted)
			}
		}
	}
}

// imagenetPixels runs the shipped training pipeline on another source, and returns a checksum for each index.
func imagenetPixels(t *testing.T, source string) map[int64]string {
	text, _ := pipelines.Text("imagenet-train")
	text = strings.Replace(text, "op: image_folder\n  root: ${data}", source, 1)
	text = strings.Replace(text, "params:\n  data: ../testdata/images\n", "", 1)
	loader := get(get(engine.Load(write(t.TempDir(), "pipeline.yaml", []byte(text)))).Open(t.Context(), engine.Device("cpu")))
	defer loader.Close()
	sums := map[int64]string{}
	for batch, err := range loader.Epoch(t.Context()) {
		must(err)
		pixels, labels := batch.Tensor("image").Data, engine.Elements[int64](batch.Tensor("label"))
		size := len(pixels) / batch.Len()
		for row, index := range engine.Elements[int64](batch.Tensor("index")) {
			sums[index] = fmt.Sprint(labels[row], crc32.ChecksumIEEE(pixels[row*size:][:size]))
		}
	}
	equal(t, "samples", len(sums), 12)
	return sums
}
