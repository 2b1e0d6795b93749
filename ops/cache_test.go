package ops_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stoker-ml/stoker/engine"
)

func TestCacheSparesLaterEpochsTheFiles(t *testing.T) {
	for steps, want := range map[string]engine.Reason{"{op: decode_image}, {op: cache}": engine.Completed, "{op: decode_image}": engine.SourceUnavailable} {
		folder := t.TempDir()
		data, path := filepath.Join(folder, "data"), filepath.Join(folder, "pipeline.yaml")
		must(t, os.CopyFS(filepath.Join(data, "star"), os.DirFS("../testdata/tiny/star")))
		must(t, os.WriteFile(path, []byte("source: {op: image_folder, root: data}\ngraph: ["+steps+"]\noutputs: [image]"), 0o666))
		pipeline, err := engine.Load(path)
		must(t, err)
		loader, err := pipeline.Open(t.Context(), engine.Device("cpu"))
		must(t, err)
		must(t, drain(t, loader))
		must(t, loader.Drain()) // or the next epoch would be read while the files go
		must(t, os.RemoveAll(filepath.Join(data, "star")))
		if err = drain(t, loader); engine.ReasonOf(err) != want {
			t.Errorf("%s: got %v, want %s", steps, err, want)
		}
		must(t, loader.Close())
	}
}

func drain(t *testing.T, loader *engine.Loader) error {
	for batch, err := range loader.Epoch(t.Context()) {
		if err != nil {
			return err
		}
		batch.Release()
	}
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
