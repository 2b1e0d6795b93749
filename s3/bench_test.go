package s3_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stoker-ml/stoker/internal/storage/storagetest"
	"github.com/stoker-ml/stoker/internal/testenv"
)

const imageNetSteps = `
graph:
  - op: decode_image
  - {op: random_resized_crop, size: 224}
  - {op: flip, p: 0.5}
  - {op: normalize, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}
outputs: [image, label]
`

// BenchmarkLatency compares S3 behind 30 ms of latency with a local disk, on the ImageNet pipeline.
func BenchmarkLatency(b *testing.B) {
	b.Setenv("XDG_CACHE_HOME", b.TempDir())
	stoker := splitCores(b)
	// Copies make the data several times the read-ahead, so that each image is downloaded in each epoch.
	images := tree{}
	for name, data := range readTree(b, testenv.Corpus(b, "imagenet")) {
		for copyNumber := range 6 * max(runtime.NumCPU()/2, 1) {
			images[strings.Replace(name, "/", fmt.Sprintf("/%d-", copyNumber), 1)] = data
		}
	}
	for _, name := range []string{"memory", "seaweed"} {
		b.Run(name, func(b *testing.B) {
			var s server = newMemoryServer(1000)
			if name == "seaweed" {
				s = startSeaweed(b)
			}
			answerWith(storagetest.Delayed(30*time.Millisecond, s))
			b.Run("folder", func(b *testing.B) {
				local, remote := images.publish(b, s, "folder")
				compare(b, stoker, "op: image_folder, root: 'ROOT'", local, remote)
			})
			b.Run("tar", func(b *testing.B) {
				local, remote := images.shards(b, 8).publish(b, s, "tar")
				compare(b, stoker, "op: webdataset, files: 'ROOT/*.tar', fields: {data: jpg, label: cls}", local, remote)
			})
		})
	}
}

// splitCores keeps this process and its servers to half of the cores, since a real store costs the loader's machine nothing.
// It returns the command that runs Stoker on the other half.
func splitCores(b *testing.B) []string {
	binary, half := filepath.Join(b.TempDir(), "stoker"), runtime.NumCPU()/2
	must(b, exec.Command("go", "build", "-o", binary, "../cmd/stoker").Run())
	must(b, exec.Command("taskset", "--all-tasks", "--cpu-list", "--pid", fmt.Sprintf("0-%d", half-1), fmt.Sprint(os.Getpid())).Run())
	runtime.GOMAXPROCS(half)
	return []string{"--cpu-list", fmt.Sprintf("%d-%d", half, 2*half-1), binary}
}

// compare alternates between the two places, so that a change in the machine's load falls on both.
func compare(b *testing.B, stoker []string, source, local, remote string) {
	var localRate, remoteRate float64
	for b.Loop() {
		localRate += imagesPerSecond(b, stoker, strings.ReplaceAll(source, "ROOT", local))
		remoteRate += imagesPerSecond(b, stoker, strings.ReplaceAll(source, "ROOT", remote))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(localRate/float64(b.N), "local-images/s")
	b.ReportMetric(remoteRate/float64(b.N), "s3-images/s")
	b.ReportMetric(100*remoteRate/localRate, "%")
}

// imagesPerSecond times the second epoch, during which reading ahead is as far in front at the start as at the end.
func imagesPerSecond(b *testing.B, stoker []string, source string) float64 {
	folder := b.TempDir()
	pipeline, path := filepath.Join(folder, "pipeline.yaml"), filepath.Join(folder, "report.json")
	must(b, os.WriteFile(pipeline, []byte("device: cpu\nsource: {shuffle: true, "+source+"}"+imageNetSteps), 0o666))
	if output, err := exec.Command("taskset", append(stoker, "run", pipeline, "--epochs", "2", "--report", path)...).CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	var report struct {
		Epochs []struct{ Samples, Seconds float64 }
	}
	encoded, err := os.ReadFile(path)
	must(b, err)
	must(b, json.Unmarshal(encoded, &report))
	return report.Epochs[1].Samples / report.Epochs[1].Seconds
}
