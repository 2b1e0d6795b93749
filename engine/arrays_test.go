package engine_test

import (
	"errors"
	"path/filepath"
	"reflect"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/internal/tensor"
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

// planes are arrays whose values tell them apart. Some are bad, and so is the whole second batch of four.
type planes struct{}

func (planes) Len() int { return 30 }

func (planes) Field(index int, _ string) (any, error) {
	if index/4 == 1 || index%7 == 2 {
		return nil, errors.New("not this one")
	}
	values := make([]float32, 9*40)
	for i := range values {
		values[i] = float32(1000*index + i)
	}
	return engine.Tensor{DType: "float32", Shape: []int{9, 40}, Data: tensor.Bytes(values)}, nil
}

// Sources and steps write their arrays straight into the batch, but the result of a one_of is copied there.
func TestArraysStayInTheirOwnRows(t *testing.T) {
	run := func(steps, lastBatch string) (batches [][]byte) {
		loader := open(t, get(engine.Parse(`{device: cpu, batch_size: 4, workers: 2, on_error: skip, last_batch: `+lastBatch+`, outputs: [x],
 source: {op: external, fields: {x: {dtype: float32, shape: [9, 40]}}}, graph: [`+steps+`]}`)), engine.From(planes{}))
		for range 2 {
			for batch, err := range loader.Epoch(t.Context()) {
				must(err)
				batches = append(batches, batch.Tensor("x").Data) // never released, so nothing may change it
			}
		}
		must(loader.Close())
		return batches
	}
	for _, steps := range []string{
		"",
		"{op: flip, p: 0.5, in: x},",
		"{op: normalize, standardize: -1, dtype: float16, in: x},", // which needs more room than its row
		"{op: time_mask, width: 30, in: x}, {op: mel, n_mels: 12, sample_rate: 8000}, {op: flip, p: 0.5},",
	} {
		for _, lastBatch := range []string{"partial", "pad"} {
			if !reflect.DeepEqual(run(steps, lastBatch), run(steps+"{op: one_of, in: x, choices: [{op: slice, index: '...'}]}", lastBatch)) {
				t.Errorf("[%s] with last_batch: %s differs from its copy", steps, lastBatch)
			}
		}
	}
}
