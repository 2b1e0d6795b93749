package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// inShell runs a line in which $P is the pipeline.
func inShell(t *testing.T, pipeline, line string) outcome {
	t.Helper()
	return finish(t, exec.CommandContext(t.Context(), "sh", "-c", strings.ReplaceAll(line, "$P", pipeline)))
}

func TestAFailedWriteIsNamedAndLosesNothing(t *testing.T) {
	pipeline, damaged := smallRun(t), damagedData(t, 1, "bad")
	t.Chdir(t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	const job = "stoker run $P --checkpoint state --out out"
	inShell(t, pipeline, job+" --max-batches 2")
	for _, test := range []struct{ line, says string }{
		{"ulimit -f 0; " + job, "the checkpoint"},
		{"ulimit -f 2; " + job, "to --out"},
		{job + " --digest >/dev/full", "the digest"},
		{"stoker run $P --report /dev/full", "the report"},
		{"stoker run $P --trace /dev/full", "the trace"},
		{"ulimit -f 0; stoker preview $P -n 1", "preview.png"},
		{"stoker scan $P " + damaged + " >/dev/full", "the output"},
	} {
		if result := inShell(t, pipeline, test.line); result.status != 9 || !strings.Contains(result.stderr, "write_failed: cannot write "+test.says) {
			t.Errorf("%s: exit status %d\n%s", test.line, result.status, result.stderr)
		}
	}
	result := inShell(t, pipeline, job+" && stoker run $P --out unbroken")
	if result.status != 0 || !maps.Equal(filesUnder(t, "out"), filesUnder(t, "unbroken")) {
		t.Errorf("the files differ from an unbroken run's, after\n%s", result.stderr)
	}
}

func TestClosedPipesEndARunWithItsReport(t *testing.T) {
	reader, writer, err := os.Pipe()
	require(t, errors.Join(err, reader.Close()))
	defer writer.Close()
	command := stokerCommand(t, "run", smallRun(t), "--digest", "--report", "report.json")
	t.Chdir(t.TempDir())
	command.Stdout, command.Stderr = writer, writer
	_ = command.Run() // its status is checked next
	if ending := readReport(t, "report.json"); command.ProcessState.ExitCode() != 130 || ending.Reason != "interrupted" || ending.Position.Step != 0 {
		t.Errorf("%v, and the report is %+v", command.ProcessState, ending)
	}
}

func TestManyShardsFitALowLimitOnOpenFiles(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", folder)
	for i := range 100 {
		var file bytes.Buffer
		archive := tar.NewWriter(&file)
		require(t, errors.Join(archive.WriteHeader(&tar.Header{Name: fmt.Sprint(i, ".txt")}), archive.Close()))
		require(t, os.WriteFile(fmt.Sprintf("%s/%d.tar", folder, i), file.Bytes(), 0o666))
	}
	pipeline := pipelineFile(t, "{source: {op: webdataset, files: '"+folder+"/*.tar', fields: {txt: {kind: text}}}, outputs: [txt]}")
	if result := inShell(t, pipeline, "ulimit -n 48; stoker run $P --device cpu --workers 2"); !strings.Contains(result.stderr, "completed: 100 samples") {
		t.Error(result.stderr)
	}
}
