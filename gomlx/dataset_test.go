package gomlx_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"reflect"
	"runtime"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/tensors"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/gomlx"
)

// numbers is five samples, of which those listed are bad.
type numbers map[int]bool

func (numbers) Len() int { return 5 }

func (bad numbers) Field(index int, name string) (any, error) {
	if bad[index] {
		return nil, errors.New("lost")
	}
	return engine.Sample{"pair": []float32{float32(index), 0.5}, "label": index}[name], nil
}

func open(t *testing.T, samples numbers, options ...engine.Option) *engine.Loader {
	t.Helper()
	pipeline, err := engine.Parse(`{device: cpu, batch_size: 2, last_batch: pad, outputs: [pair, label],
		source: {op: external, fields: {pair: {dtype: float32, shape: [2]}, label: {}}}}`)
	if err != nil {
		t.Fatal(err)
	}
	loader, err := pipeline.Open(t.Context(), append(options, engine.From(samples), engine.Logger(slog.New(slog.DiscardHandler)))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = loader.Close() })
	return loader
}

// drain looks at the tensors only at the end, when the batches that they came from have been recycled.
func drain(dataset *gomlx.Dataset) (values []any, err error) {
	var all []*tensors.Tensor
	for err == nil {
		var inputs, labels []*tensors.Tensor
		_, inputs, labels, err = dataset.Yield()
		all = append(append(all, inputs...), labels...)
	}
	for _, tensor := range all {
		values = append(values, tensor.Value())
	}
	return values, err
}

func wantEpoch(t *testing.T, dataset *gomlx.Dataset, want ...any) {
	t.Helper()
	if got, err := drain(dataset); err != io.EOF || !reflect.DeepEqual(got, want) { //nolint:errorlint // GoMLX compares with ==
		t.Fatalf("got %v and %v, want %v", got, err, want)
	}
}

func TestRowsThatAreNotValidAreLeftOutOrMasked(t *testing.T) {
	loader := open(t, numbers{0: true, 2: true, 3: true}, engine.Setting("on_error", "skip"), engine.Setting("max_skips", 3))
	wantEpoch(t, gomlx.NewDataset(t.Context(), "dropped", loader, []string{"pair"}, []string{"label"}),
		[][]float32{{1, 0.5}}, [][]int64{{1}}, [][]float32{{4, 0.5}}, [][]int64{{4}})
	wantEpoch(t, gomlx.NewDataset(t.Context(), "masked", loader, nil, []string{"valid"}),
		[]bool{false, true}, []bool{false, false}, []bool{true, false})
}

func TestResetEndsOnlyAnEpochThatHasBegun(t *testing.T) {
	loader := open(t, nil)
	dataset := gomlx.NewDataset(t.Context(), "numbers", loader, []string{"index"}, nil)
	if _, _, _, err := dataset.Yield(); err != nil {
		t.Fatal(err)
	}
	state := loader.State()
	runtime.LockOSThread() // as trainers that call CUDA do
	defer runtime.UnlockOSThread()
	dataset.Reset()
	dataset.Reset()
	wantEpoch(t, dataset, []int64{0, 1}, []int64{2, 3}, []int64{4})
	wantEpoch(t, dataset)
	if epoch := loader.Position().Epoch; epoch != 2 {
		t.Errorf("the loader is at epoch %d after two", epoch)
	}
	if err := loader.Restore(state); err != nil {
		t.Fatal(err)
	}
	dataset.Reset()
	wantEpoch(t, dataset, []int64{2, 3}, []int64{4})
}

func TestErrorsKeepTheirReasonAndNeverPassForTheEnd(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for reason, dataset := range map[engine.Reason]*gomlx.Dataset{
		engine.BadSample:       gomlx.NewDataset(t.Context(), "bad", open(t, numbers{3: true}), []string{"pair"}, nil),
		engine.InvalidPipeline: gomlx.NewDataset(t.Context(), "misspelt", open(t, nil), []string{"pear"}, nil),
		engine.Interrupted:     gomlx.NewDataset(cancelled, "cancelled", open(t, nil), []string{"pair"}, nil),
	} {
		for range 2 {
			if _, err := drain(dataset); engine.ReasonOf(err) != reason {
				t.Errorf("got %v, want %s", err, reason)
			}
		}
	}
}
