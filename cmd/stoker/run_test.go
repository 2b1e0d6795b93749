package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/internal/simcuda"
)

func require(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// smallRun is a pipeline over 64 small pictures, or over those in the folder that data is set to.
func smallRun(t *testing.T) string {
	return pipelineFile(t, fmt.Sprintf(`
params: {data: %q}
device: cpu
batch_size: 6
source: {op: image_folder, root: $data, shuffle: true}
graph: [{op: decode_image}, {op: random_resized_crop, size: 16}]
outputs: [image, label]
`, repository(t, "testdata", "tiny")))
}

// damagedData returns a --set flag for the 64 pictures and some bad files.
func damagedData(t *testing.T, bad int, name string) string {
	folder := t.TempDir()
	require(t, os.CopyFS(folder, os.DirFS(repository(t, "testdata", "tiny"))))
	for i := range bad {
		require(t, os.WriteFile(filepath.Join(folder, "star", fmt.Sprintf("%s%d.jpg", name, i)), []byte("<html>"), 0o666))
	}
	return "--set=data=" + folder
}

func readReport(t *testing.T, path string) (parsed report) {
	t.Helper()
	text, err := os.ReadFile(path)
	require(t, err)
	require(t, json.Unmarshal(text, &parsed))
	if len(text) > 4096 {
		t.Errorf("the report has %d bytes", len(text))
	}
	return parsed
}

// wantEnding checks that the exit status, the last line and the report agree on a reason.
func wantEnding(t *testing.T, result outcome, reportPath, reason string, status int, retryable bool) report {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(result.stderr), "\n")
	if result.status != status || !strings.HasPrefix(lines[len(lines)-1], "stoker: "+reason+": ") {
		t.Fatalf("exit status %d, want %d and %s:\n%s", result.status, status, reason, result.stderr)
	}
	parsed := readReport(t, reportPath)
	if string(parsed.Reason) != reason || parsed.ExitStatus != status || parsed.Retryable != retryable || (parsed.Message == "") != (status == 0) {
		t.Fatalf("the report is %+v", parsed)
	}
	return parsed
}

func TestEveryReasonIsReported(t *testing.T) {
	pipeline, long := smallRun(t), strings.Repeat("<", 240)
	manyMistakes := pipelineFile(t, "source: {op: image_folder, root: .}\noutputs: [label]\ngraph:\n"+strings.Repeat("  - op: "+long+"\n", 40))
	for _, test := range []struct {
		reason    string
		status    int
		retryable bool
		args      []string
	}{
		{"completed", 0, false, []string{pipeline}},
		{"invalid_pipeline", 2, false, []string{manyMistakes}},
		{"invalid_pipeline", 2, false, []string{pipeline, "--epochs=0"}},
		{"source_unavailable", 3, true, []string{pipeline, "--set=data=" + filepath.Join(t.TempDir(), "missing")}},
		{"bad_sample", 4, false, []string{pipeline, damagedData(t, 1, "bad")}},
		{"too_many_bad_samples", 5, false, []string{pipeline, damagedData(t, 70, long), "--on-error=skip"}},
		{"out_of_memory", 6, false, []string{pipeline, "--memory-limit=1MiB"}},
		{"device_lost", 7, true, []string{pipeline, "--device=cuda:999"}},
	} {
		t.Run(test.reason, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "report.json")
			result := finish(t, stokerCommand(t, append([]string{"run", "--report", path}, test.args...)...))
			wantEnding(t, result, path, test.reason, test.status, test.retryable)
		})
	}
}

func TestADeviceLostMidRunKeepsThePosition(t *testing.T) {
	pipeline, folder := smallRun(t), t.TempDir()
	path, checkpoint := filepath.Join(folder, "report.json"), "--checkpoint="+filepath.Join(folder, "state")
	command := stokerCommand(t, "run", pipeline, "--device=cuda", "--digest", checkpoint, "--report", path)
	command.Env = append(append(os.Environ(), simcuda.Env(t)...), "SIMCUDA_FAIL=cuLaunchKernel:8:700")
	lost := finish(t, command)
	wantEnding(t, lost, path, "device_lost", 7, true)
	if lost.stdout+stoker(t, "run", pipeline, "--digest", checkpoint) != stoker(t, "run", pipeline, "--digest") {
		t.Error("the GPU's part and the CPU's rest differ from an unbroken run")
	}
}

func TestEachSkipIsReported(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.json")
	result := finish(t, stokerCommand(t, "run", smallRun(t), damagedData(t, 3, "broken"), "--on-error=skip", "--last-batch=pad", "--report", path))
	parsed := wantEnding(t, result, path, "completed", 0, false)
	if parsed.Samples != 64 || parsed.Skipped != 3 || len(parsed.BadSamples) != 3 || strings.Count(result.stderr, "star/broken") != 3 {
		t.Errorf("the report is %+v, after\n%s", parsed, result.stderr)
	}
}

func TestScanListsEveryBadSample(t *testing.T) {
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, t.TempDir())
	}
	pipeline := smallRun(t)
	if listed := stoker(t, "scan", pipeline); listed != "" {
		t.Errorf("good data gives %q", listed)
	}
	result := finish(t, stokerCommand(t, "scan", pipeline, damagedData(t, 600, "broken")))
	if result.status != 4 || strings.Count(result.stdout, ".jpg\tcorrupt\tdecode_image\t") != 600 || !strings.HasSuffix(result.stderr, "bad_sample: 600 of 664 samples bad\n") {
		t.Errorf("exit status %d\n%.300s\n%s", result.status, result.stdout, result.stderr)
	}
}

func TestRunsThatWouldClashAreRefused(t *testing.T) {
	pipeline := smallRun(t)
	t.Chdir(t.TempDir())
	run := func(flags string) outcome {
		return finish(t, stokerCommand(t, append([]string{"run", pipeline}, strings.Fields(flags)...)...))
	}
	for _, step := range []struct {
		flags  string
		status int
		says   string
	}{
		{"--world-size 2 --rank 0 --checkpoint a --out out --max-batches 3", 0, "rank 0"},
		{"--world-size 2 --rank 1 --checkpoint a --out out --max-batches 1", 0, "rank 1"},
		{"--world-size 2 --rank 0 --out out", 2, "never overwritten"},
		{"--world-size 2 --rank 0 --checkpoint a --resume a.rank-0 --resume ./a.rank-1", 2, "give --checkpoint a new name"},
		{"--world-size 3 --rank 2 --checkpoint a", 2, "another world size"},
		{"--resume a.rank-0 --seed 1", 2, "the seed (0 then, 1 now)"},
		{"--resume a.rank-1 --seed 1 --force-resume --out out", 2, "never overwritten"},
		{"--resume a.rank-0 --seed 1 --force-resume", 0, "resuming at sample 36"},
		{"--checkpoint out", 2, "is a folder, a device or a pipe"},
		{"--resume missing", 2, "cannot resume from missing"},
		{"--checkpoint b --resume a.rank-0 --resume a.rank-1 --max-batches 1", 0, "resuming at sample 12"},
		{"--checkpoint b --resume a.rank-0 --resume a.rank-1", 0, "--resume is not used"},
		{"--checkpoint b", 0, "completed: 0 samples"},
	} {
		if result := run(step.flags); result.status != step.status || !strings.Contains(result.stderr, step.says) {
			t.Errorf("%s: exit status %d, want %d and %q:\n%s", step.flags, result.status, step.status, step.says, result.stderr)
		}
	}
}
