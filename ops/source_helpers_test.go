package ops_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/engine"
)

// folderOf writes files, given as a name followed by its content.
func folderOf(t *testing.T, namesAndContents ...string) string {
	t.Helper()
	root := t.TempDir()
	for file := range slices.Chunk(namesAndContents, 2) {
		path := filepath.Join(root, file[0])
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, []byte(file[1]), 0o666))
	}
	return root
}

func openIn(t *testing.T, root, text string, options ...engine.Option) (*engine.Loader, error) {
	t.Helper()
	path := filepath.Join(root, "pipeline.yaml")
	must(t, os.WriteFile(path, []byte(text), 0o666))
	pipeline, err := engine.Load(path)
	if err != nil {
		return nil, err
	}
	loader, err := pipeline.Open(t.Context(), append(options, engine.Device("cpu"), engine.Logger(slog.New(slog.DiscardHandler)))...)
	if err == nil {
		t.Cleanup(func() { must(t, loader.Close()) })
	}
	return loader, err
}

// spelt runs a pipeline, and gives its classes and then a line for each sample, or else the reason and the error.
func spelt(t *testing.T, root, text string) string {
	t.Helper()
	failure := func(err error) string {
		return fmt.Sprintf("%s: %s", engine.ReasonOf(err), strings.ReplaceAll(err.Error(), root+string(filepath.Separator), ""))
	}
	loader, err := openIn(t, root, text+"\nbatch_size: 1")
	if err != nil {
		return failure(err)
	}
	got := fmt.Sprint(loader.Classes())
	for batch, err := range loader.Epoch(t.Context()) {
		if err != nil {
			return failure(err)
		}
		got += "\n" + batch.Strings("key")[0]
		for _, name := range batch.Outputs() {
			switch tensor := batch.Tensor(name); tensor.DType {
			case "int64":
				got += fmt.Sprint(" ", engine.Elements[int64](tensor))
			case "float32":
				got += fmt.Sprint(" ", engine.Elements[float32](tensor))
			default:
				got += fmt.Sprintf(" %d", tensor.Data)
			}
		}
		for _, name := range batch.Texts() {
			got += fmt.Sprintf(" %q", batch.Strings(name)[0])
		}
	}
	return got
}

// wantSpelt compares got with want, in which "..." stands for any text.
func wantSpelt(t *testing.T, what, got, want string) {
	t.Helper()
	pattern := strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, ".*")
	if !regexp.MustCompile("(?s)^" + pattern + "$").MatchString(got) {
		t.Errorf("%s:\n got %s\nwant %s", what, got, want)
	}
}
