package main

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/internal/testenv"
)

var listSize = flag.Int("list-size", 1_000_000, "the number of samples in the list whose memory is measured")

// TestTheBuiltCommand runs what users run: the race detector would multiply both memory and start-up time.
func TestTheBuiltCommand(t *testing.T) {
	folder := t.TempDir()
	succeed(t, exec.CommandContext(t.Context(), "go", "build", "-o", filepath.Join(folder, "stoker"), "."))
	t.Setenv("PATH", folder)
	t.Setenv("XDG_CACHE_HOME", folder)
	t.Run("kills", testKills)
	t.Run("elastic kills", testElasticKills)
	t.Run("long list", testLongList)
	t.Run("memory limit", testMemoryLimit)
}

// killWhenWritten starts a run, and kills it soon after it has written a file, or else while it starts.
func killWhenWritten(t *testing.T, random *rand.Rand, file string, args ...string) {
	command := stokerCommand(t, args...)
	command.Stderr = new(bytes.Buffer)
	require(t, command.Start())
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	if random.IntN(5) == 0 {
		time.Sleep(time.Duration(random.IntN(10_000)) * time.Microsecond)
	} else {
		for _, err := os.Stat(file); err != nil; _, err = os.Stat(file) {
			select {
			case <-ended:
				t.Fatalf("the run ended by itself:\n%s", command.Stderr)
			case <-time.After(time.Duration(random.IntN(1000)) * time.Microsecond):
			}
		}
	}
	require(t, command.Process.Kill())
	<-ended
}

func savedPosition(t *testing.T, checkpoint string) (at engine.Position) {
	if state, err := os.ReadFile(checkpoint); err == nil {
		require(t, json.Unmarshal(state, &at))
	}
	return at
}

// filesUnder returns the content of every file, hidden or not, by its path under a folder.
func filesUnder(t *testing.T, folder string) map[string]string {
	files := map[string]string{}
	require(t, fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var content []byte
			content, err = os.ReadFile(filepath.Join(folder, path))
			files[path] = string(content)
		}
		return err
	}))
	return files
}

// member returns an array's elements, having checked the archive's checksum of them.
func member(t *testing.T, archive, name string) []byte {
	reader, err := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
	require(t, err)
	content, err := fs.ReadFile(reader, name+".npy")
	require(t, err)
	return content[10+int(content[8])+int(content[9])<<8:]
}

func testKills(t *testing.T) {
	pipeline, random := smallRun(t), rand.New(rand.NewPCG(1, 2))
	t.Chdir(t.TempDir())
	file := func(step int) string { return fmt.Sprintf("out/%06d.npz", step) }
	for range 200 {
		before := savedPosition(t, "state").Step
		killWhenWritten(t, random, file(before+random.IntN(4)), "run", pipeline, "--epochs=1000000", "--checkpoint=state", "--out=out", fmt.Sprint("--workers=", 1+random.IntN(3)))
		for step, saved := before, savedPosition(t, "state").Step; step <= saved+1; step++ {
			if archive, err := os.ReadFile(file(step)); err == nil || step < saved {
				member(t, string(archive), "image")
			}
		}
	}
	epochs := fmt.Sprint("--epochs=", savedPosition(t, "state").Epoch+2)
	stoker(t, "run", pipeline, epochs, "--checkpoint=state", "--out=out")
	stoker(t, "run", pipeline, epochs, "--out=unbroken")
	got, want := filesUnder(t, "out"), filesUnder(t, "unbroken")
	t.Logf("%d files after 200 kills", len(got))
	if !maps.Equal(got, want) {
		t.Errorf("they differ from the %d of an unbroken run", len(want))
	}
}

// samplesUnder counts how often each valid sample's pixels are in a folder's files.
func samplesUnder(t *testing.T, folder string) map[string]int {
	samples := map[string]int{}
	for _, archive := range filesUnder(t, folder) {
		pixels, valid := member(t, archive, "image"), member(t, archive, "valid")
		size := len(pixels) / len(valid)
		for row := range valid {
			if valid[row] == 1 {
				samples[string(pixels[row*size:][:size])]++
			}
		}
	}
	return samples
}

// Each launch has another shape, and its ranks die at different steps.
func testElasticKills(t *testing.T) {
	pipeline, random := smallRun(t), rand.New(rand.NewPCG(3, 4))
	t.Chdir(t.TempDir())
	var resume []string
	lastEpoch := 0
	for launch := range 20 {
		worldSize, batchSize := 2+random.IntN(3), 2+random.IntN(6)
		rule := []string{"partial", "pad"}[random.IntN(2)]
		var saved []string
		for rank := range worldSize {
			args := append([]string{
				"run", pipeline, "--epochs=1000000", "--out=out", "--last-batch=" + rule, fmt.Sprint("--batch-size=", batchSize),
				fmt.Sprint("--checkpoint=state", launch), fmt.Sprint("--rank=", rank), fmt.Sprint("--world-size=", worldSize),
			}, resume...)
			stoker(t, append(args, "--max-batches=1")...)
			checkpoint := fmt.Sprintf("state%d.rank-%d", launch, rank)
			step := savedPosition(t, checkpoint).Step + random.IntN(4)
			killWhenWritten(t, random, fmt.Sprintf("out/rank-%d/%06d.npz", rank, step), args...)
			saved, lastEpoch = append(saved, "--resume="+checkpoint), max(lastEpoch, savedPosition(t, checkpoint).Epoch)
		}
		resume = saved
	}
	epochs := fmt.Sprint("--epochs=", lastEpoch+2)
	stoker(t, append([]string{"run", pipeline, epochs, "--out=out"}, resume...)...)
	stoker(t, "run", pipeline, epochs, "--out=unbroken")
	if got, want := samplesUnder(t, "out"), samplesUnder(t, "unbroken"); !maps.Equal(got, want) {
		t.Errorf("%d different samples, against %d in an unbroken run, or some come twice", len(got), len(want))
	}
}

func peakOf(t *testing.T, args ...string) int64 {
	path := filepath.Join(t.TempDir(), "report.json")
	stoker(t, append([]string{"run", "--device=cpu", "--report", path}, args...)...)
	return readReport(t, path).PeakMemory
}

func testLongList(t *testing.T) {
	pipeline := pipelineFile(t, "source: {op: file_list, files: list.txt, shuffle: true}\noutputs: [label]")
	var list []byte
	for i := range *listSize {
		list = fmt.Appendf(list, "n%08d/n%08d_%07d.JPEG %d\n", i%1000, i%1000, i, i%1000)
	}
	path := filepath.Join(filepath.Dir(pipeline), "list.txt")
	require(t, os.WriteFile(path, []byte("a.JPEG 0\n"), 0o666))
	program := peakOf(t, pipeline) // which would weigh ten times as much in a list of one million as in one of ten
	require(t, os.WriteFile(path, list, 0o666))
	for _, flag := range []string{"--max-batches=1", "--epochs=2"} {
		each := float64(peakOf(t, pipeline, "--workers=8", flag)-program) / float64(*listSize)
		t.Logf("%s: %.1f resident bytes a sample at the peak, beyond the program's %d, with lines of %.1f", flag, each, program, float64(len(list))/float64(*listSize))
		if each <= 0 || each >= 100 {
			t.Error("want under 100")
		}
	}
}

// Without a limit, eight workers would each hold a photograph of up to 12 megapixels.
func testMemoryLimit(t *testing.T) {
	const mebibyte, program = 1 << 20, 16 << 20
	data := "--set=data=" + testenv.Corpus(t, "photos")
	for _, limit := range []int64{128, 256} {
		peak := peakOf(t, "imagenet-train", data, "--workers=8", "--batch-size=8", "--epochs=3", fmt.Sprintf("--memory-limit=%dMiB", limit))
		t.Logf("a limit of %d MiB gives a peak of %d MiB", limit, peak/mebibyte)
		if peak == 0 || peak > limit*mebibyte+program {
			t.Error("that is over the limit")
		}
	}
}

func TestSignalsSaveTheCheckpoint(t *testing.T) {
	pipeline := smallRun(t)
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Chdir(t.TempDir())
		command := stokerCommand(t, "run", pipeline, "--epochs=1000000", "--digest", "--checkpoint=state", "--checkpoint-every=1h", "--report=report.json")
		var stderr bytes.Buffer
		command.Stderr = &stderr
		pipe, err := command.StdoutPipe()
		require(t, errors.Join(err, command.Start()))
		digest := bufio.NewReader(pipe)
		_, err = digest.Peek(1)
		require(t, errors.Join(err, command.Process.Signal(signal)))
		before, err := io.ReadAll(digest)
		require(t, err)
		_ = command.Wait() // its status is checked next
		ending := wantEnding(t, outcome{"", stderr.String(), command.ProcessState.ExitCode()}, "report.json", "interrupted", 130, true)

		epochs := fmt.Sprint("--epochs=", ending.Position.Epoch+2)
		if string(before)+stoker(t, "run", pipeline, epochs, "--digest", "--checkpoint=state") != stoker(t, "run", pipeline, epochs, "--digest") {
			t.Errorf("the runs before and after %v differ from an unbroken one", signal)
		}
	}
}
