package files_test

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stoker-ml/stoker/internal/files"
)

func TestPipesAndDevicesAreBadSamples(t *testing.T) {
	root := tree(t, "endless->/dev/zero", "list=endless 0\npipe 0")
	if err := syscall.Mkfifo(filepath.Join(root, "pipe"), 0o666); err != nil {
		t.Fatal(err)
	}
	index, err := files.IndexList(t.Context(), filepath.Join(root, "list"), root)
	if err != nil {
		t.Fatal(err)
	}
	for i := range index.Len() {
		_, known := index.Duration(i)
		if _, err := index.ReadFile(i, nil); known || err == nil || !strings.Contains(err.Error(), "unreadable: it is not a regular file") {
			t.Errorf("%s gives %v", index.Key(i), err)
		}
	}
}
