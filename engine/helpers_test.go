package engine_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/stoker-ml/stoker/engine"
)

// TestMain fixes the properties' seed, and fails if any test leaves a goroutine behind.
func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	must(flag.Set("rapid.seed", "1"))
	must(flag.Set("rapid.nofailfile", "true"))
	goleak.VerifyTestMain(m, goleak.IgnoreCurrent())
}

// tester is what testing.T and rapid.T have in common.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}

func write(path string, content []byte) string {
	must(os.MkdirAll(filepath.Dir(path), 0o777))
	must(os.WriteFile(path, content, 0o666))
	return path
}

// picture is a JPEG file whose pixels depend on the seed.
func picture(seed, side int) []byte {
	pixels := image.NewRGBA(image.Rect(0, 0, side, side))
	for y := range side {
		for x := range side {
			pixels.SetRGBA(x, y, color.RGBA{uint8(x*13 + seed*29), uint8(y*11 + seed*53), uint8(x*y + seed*7), 255})
		}
	}
	var file bytes.Buffer
	must(jpeg.Encode(&file, pixels, nil))
	return file.Bytes()
}

func keyOf(index int) string { return fmt.Sprintf("%03d.jpg", index) }

// dataset writes count pictures and their list into a new folder.
func dataset(t testing.TB, count, side int) string {
	folder := t.TempDir()
	for i := range count {
		write(filepath.Join(folder, keyOf(i)), picture(i, side))
	}
	writeList(folder, count, keyOf)
	return folder
}

// writeList labels each sample with its index.
func writeList(folder string, count int, key func(int) string) {
	var list strings.Builder
	for i := range count {
		fmt.Fprintf(&list, "%s %d\n", key(i), i)
	}
	write(filepath.Join(folder, "list.txt"), []byte(list.String()))
}

const (
	augmenting = `
device: cpu
batch_size: 4
source: {op: file_list, files: list.txt, shuffle: true}
graph:
  - op: decode_image
  - {op: random_resized_crop, size: 8}
  - {op: flip, p: 0.5}
outputs: [image, label]
`
	labelsOnly = `
device: cpu
source: {op: file_list, files: list.txt, shuffle: true}
outputs: [label]
`
)

var inOrder = strings.Replace(augmenting, "shuffle: true", "shuffle: false", 1)

func load(folder, text string) *engine.Pipeline {
	return get(engine.Load(write(filepath.Join(folder, "pipeline.yaml"), []byte(text))))
}

func open(t tester, pipeline *engine.Pipeline, options ...engine.Option) *engine.Loader {
	t.Helper()
	loader, err := pipeline.Open(t.Context(), options...)
	if err != nil {
		t.Fatalf("Open: %v", err)
	}
	t.Cleanup(func() { must(loader.Close()) })
	return loader
}

// row is one row of a batch, with a checksum in place of its pixels.
type row struct {
	index  int
	valid  bool
	pixels uint32
}

func rowsOf(batch *engine.Batch) []row {
	pixels, labels := get(batch.Host("image")).Data, engine.Elements[int64](get(batch.Host("label")))
	rows, size := make([]row, batch.Len()), len(pixels)/batch.Len()
	for i, index := range engine.Elements[int64](batch.Tensor("index")) {
		if labels[i] != index {
			panic(fmt.Sprintf("sample %d has the label %d", index, labels[i]))
		}
		rows[i] = row{int(index), engine.Elements[bool](batch.Tensor("valid"))[i], crc32.ChecksumIEEE(pixels[i*size:][:size])}
	}
	return rows
}

// tryEpoch returns the batches that came before the epoch's end or its error.
func tryEpoch(t tester, loader *engine.Loader) (batches [][]row, err error) {
	for batch, err := range loader.Epoch(t.Context()) {
		if err != nil {
			return batches, err
		}
		batches = append(batches, rowsOf(batch))
		batch.Release()
	}
	return batches, nil
}

func epoch(t tester, loader *engine.Loader) [][]row {
	t.Helper()
	batches, err := tryEpoch(t, loader)
	wantReason(t, err, engine.Completed)
	return batches
}

func wantReason(t tester, err error, reason engine.Reason, phrases ...string) {
	t.Helper()
	if typed, isTyped := errors.AsType[*engine.Error](err); engine.ReasonOf(err) != reason || err != nil && (!isTyped || typed.Reason != reason) {
		t.Fatalf("got %s (%v), want a typed %s", engine.ReasonOf(err), err, reason)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Fatalf("%q does not say %q", err, phrase)
		}
	}
}

func wantEqual[T any](t tester, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %v\nwant %v", what, got, want)
	}
}
