package engine_test

import (
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stoker-ml/stoker/ops"
)

// lingering makes one number of an array, slowly, and counts the calls that met another.
type lingering struct{}

var lingerers, meetings atomic.Int64

func init() {
	ops.Register[lingering](ops.Spec{Name: "test_lingering", Doc: "Lingers.", Takes: []ops.Kind{"tensor"}})
}

func (*lingering) Infer(in ops.Field) (ops.Field, error) {
	in.Shape = []int{1}
	return in, nil
}

func (*lingering) Apply(in, out *ops.Array, _ *ops.Random) error {
	if lingerers.Add(1) > 1 {
		meetings.Add(1)
	}
	defer lingerers.Add(-1)
	time.Sleep(20 * time.Millisecond)
	out.Reset(in.DType, 1)
	clear(out.Data)
	return nil
}

func TestLargeArraysWaitForRoomBeforeTheirSteps(t *testing.T) {
	// A window takes 8 MB, which is more than a worker's share, and half of that for large samples.
	folder := t.TempDir()
	write(filepath.Join(folder, "tokens.bin"), make([]byte, 1_000_008))
	drain(t, open(t, load(folder, `
device: cpu
workers: 3
memory_limit: 25MiB
source: {op: tokens, files: tokens.bin, dtype: uint8, length: 1000000, stride: 1}
graph: [{op: test_lingering, in: input}]
outputs: [input]`)), 1)
	wantEqual(t, "steps that ran side by side", meetings.Load(), 0)
}
