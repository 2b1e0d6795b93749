package s3_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stoker-ml/stoker/engine"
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
// The server runs on the same cores as the loader, and so counts against it.
func BenchmarkLatency(b *testing.B) {
	b.Setenv("XDG_CACHE_HOME", b.TempDir())
	// Copies make the data several times the read-ahead, so that each image is downloaded in each epoch.
	images := tree{}
	for name, data := range readTree(b, testenv.Corpus(b, "imagenet")) {
		for copyNumber := range 16 {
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
				compare(b, "op: image_folder, root: 'ROOT'", local, remote)
			})
			b.Run("tar", func(b *testing.B) {
				local, remote := images.shards(b, 8).publish(b, s, "tar")
				compare(b, "op: webdataset, files: 'ROOT/*.tar', fields: {data: jpg, label: cls}", local, remote)
			})
		})
	}
}

// compare alternates between the two places, so that a change in the machine's load falls on both.
func compare(b *testing.B, source, local, remote string) {
	var localRate, remoteRate float64
	for b.Loop() {
		localRate += imagesPerSecond(b, strings.ReplaceAll(source, "ROOT", local))
		remoteRate += imagesPerSecond(b, strings.ReplaceAll(source, "ROOT", remote))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(localRate/float64(b.N), "local-images/s")
	b.ReportMetric(remoteRate/float64(b.N), "s3-images/s")
	b.ReportMetric(100*remoteRate/localRate, "%")
}

// imagesPerSecond times the second epoch, during which reading ahead is as far in front at the start as at the end.
func imagesPerSecond(b *testing.B, source string) float64 {
	pipeline := load(b, "device: cpu\nsource: {shuffle: true, "+source+"}"+imageNetSteps)
	loader, err := pipeline.Open(b.Context(), engine.Logger(slog.New(slog.DiscardHandler)))
	must(b, err)
	defer loader.Close()
	var rate float64
	for range 2 {
		start, images := time.Now(), 0
		for batch, err := range loader.Epoch(b.Context()) {
			must(b, err)
			images += batch.Len()
			batch.Release()
		}
		rate = float64(images) / time.Since(start).Seconds()
	}
	return rate
}
