//go:build linux && !nogpu

package examples_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/internal/simcuda"
	"github.com/stoker-ml/stoker/internal/testenv"
)

// The example's kernels run only at its end, so a batch that was recycled too early gives other means.
func TestTheCuExampleSeesTheCPUsBatches(t *testing.T) {
	pipeline, driver := writePipeline(t), simcuda.Env(t)
	example := exec.CommandContext(t.Context(), "go", "run", "-C", "cu", "-tags", "cuda", ".", pipeline)
	example.Env = slices.Concat(os.Environ(), driver, []string{
		"CGO_ENABLED=1", "CGO_CFLAGS=-w -I" + testenv.Tool(t, "cuda", "targets", "x86_64-linux", "include"),
		// The simulated driver lacks most of what cu could call.
		"CGO_LDFLAGS=-Wl,--unresolved-symbols=ignore-in-object-files -L" + strings.TrimPrefix(driver[0], "LD_LIBRARY_PATH="),
	})
	example.Stderr = t.Output()
	got, err := example.Output()
	if err != nil {
		t.Fatal(err)
	}

	loader := get(get(engine.Load(pipeline)).Open(t.Context(), engine.Device("cpu")))
	var want strings.Builder
	for batch, err := range loader.Epoch(t.Context()) {
		must(err)
		elements := engine.Elements[float32](batch.Tensor("image"))
		length := len(elements) / batch.Len()
		for row, key := range batch.Strings("key") {
			sum := 0.0
			for _, element := range elements[row*length:][:length] {
				sum += float64(element)
			}
			fmt.Fprintf(&want, "%s\t%v\n", key, float32(sum/float64(length)))
		}
	}
	must(loader.Close())
	if string(got) != want.String() || len(got) == 0 {
		t.Errorf("got\n%s\nwant\n%s", got, &want)
	}
}

func writePipeline(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "pipeline.yaml")
	must(os.WriteFile(path, fmt.Appendf(nil, `
batch_size: 2
source: {op: image_folder, root: %q}
graph:
  - op: decode_image
  - {op: random_resized_crop, size: 16}
  - {op: normalize, mean: [0.5, 0.5, 0.5], std: [0.2, 0.2, 0.2]}
outputs: [image]
`, get(filepath.Abs("../testdata/images"))), 0o666))
	return path
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}
