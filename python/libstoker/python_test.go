//go:build cgo && linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stoker-ml/stoker/internal/simcuda"
	"github.com/stoker-ml/stoker/internal/testenv"
)

// TestPython runs ../tests on a fresh build of the package. STOKER_TEST_SLOW=1 adds those that take minutes.
func TestPython(t *testing.T) {
	pytest := testenv.Python(t, "-m", "pytest", "-p", "no:cacheprovider", "-rP", "--durations=3", "../tests")
	site := t.TempDir()
	// Copying the Python files also tells go test that its cached result depends on them.
	for copied, folder := range map[string]string{"stoker": "../stoker", "copy/tests": "../tests", "copy/examples": "../../examples/pytorch"} {
		if err := os.CopyFS(filepath.Join(site, copied), os.DirFS(folder)); err != nil {
			t.Fatal(err)
		}
	}
	build := exec.CommandContext(t.Context(), "go", "build", "-trimpath", "-ldflags=-s", "-buildmode=c-shared", "-o", filepath.Join(site, "stoker", "libstoker.so"))
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	pytest.Env = append(os.Environ(), "PYTHONPATH="+site, "PYTHONDONTWRITEBYTECODE=1", "STOKER_SIMCUDA="+simcuda.Env(t)[0])
	pytest.Stdout = t.Output()
	if err := pytest.Run(); err != nil {
		t.Fatal(err)
	}
}
