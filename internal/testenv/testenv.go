// Package testenv finds the tools and data that some tests need.
// Where one is missing, the test skips on a user's machine and fails in CI.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing ends a test that cannot run here.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("STOKER_TEST_STRICT") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Corpus returns a path inside the folder of public test data.
func Corpus(t testing.TB, path ...string) string {
	t.Helper()
	return under(t, "STOKER_CORPUS", "the folder of public test data", path)
}

// Tool returns a path inside the folder that scripts/install-tools fills.
func Tool(t testing.TB, path ...string) string {
	t.Helper()
	return under(t, "STOKER_TOOLS", "the folder that scripts/install-tools fills", path)
}

// Python returns a command that runs the reference interpreter, which has NumPy, Pillow and torchvision.
func Python(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	command := exec.CommandContext(t.Context(), Tool(t, "ref", "bin", "python"), args...)
	command.Stderr = t.Output()
	return command
}

func under(t testing.TB, variable, what string, path []string) string {
	t.Helper()
	root := os.Getenv(variable)
	if root == "" {
		Missing(t, "set %s to %s to run this test", variable, what)
	}
	full := filepath.Join(root, filepath.Join(path...))
	if _, err := os.Stat(full); err != nil {
		Missing(t, "%s is incomplete: %v", variable, err)
	}
	return full
}
