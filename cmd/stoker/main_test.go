package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts a copy of the test binary on PATH, where it acts as the stoker command.
func TestMain(m *testing.M) {
	// By default the race detector sleeps for a second in every process that exits cleanly.
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0"); err != nil {
		panic(err)
	}
	testscript.Main(m, map[string]func(){"stoker": main})
}

// outcome is what one call of the command left behind.
type outcome struct {
	stdout, stderr string
	status         int
}

// stokerCommand prepares a call, for a test that sets its folder or environment, or signals it.
func stokerCommand(t *testing.T, args ...string) *exec.Cmd {
	return exec.CommandContext(t.Context(), "stoker", args...)
}

// finish runs a call to its end.
func finish(t *testing.T, command *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// succeed runs a call that must exit with status 0.
func succeed(t *testing.T, command *exec.Cmd) outcome {
	t.Helper()
	result := finish(t, command)
	if result.status != 0 {
		t.Fatalf("%s: exit status %d\n%s", strings.Join(command.Args, " "), result.status, result.stderr)
	}
	return result
}

// stoker runs the command with the given arguments, requires success, and returns its standard output.
func stoker(t *testing.T, args ...string) string {
	t.Helper()
	return succeed(t, stokerCommand(t, args...)).stdout
}

// repository returns the absolute form of a path under the repository's root.
func repository(t *testing.T, path ...string) string {
	t.Helper()
	full, err := filepath.Abs(filepath.Join("..", "..", filepath.Join(path...)))
	if err != nil {
		t.Fatal(err)
	}
	return full
}

// pipelineFile writes a pipeline into a folder of its own and returns its path.
func pipelineFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "pipeline.yaml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}
