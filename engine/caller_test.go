package engine_test

import (
	"context"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/stoker-ml/stoker/engine"
)

// inMemory holds the files of a dataset, labelled with their numbers.
type inMemory [][]byte

func readAll(folder string, count int) (files inMemory) {
	for i := range count {
		files = append(files, get(os.ReadFile(filepath.Join(folder, keyOf(i)))))
	}
	return files
}

func (m inMemory) Len() int { return len(m) }

func (m inMemory) Field(index int, name string) (any, error) {
	return engine.Sample{"data": m[index], "label": index}[name], nil
}

func (m inMemory) stream(context.Context, int) iter.Seq2[engine.Sample, error] {
	return func(yield func(engine.Sample, error) bool) {
		for i := 0; i < len(m) && yield(engine.Sample{"data": m[i], "label": i}, nil); i++ {
		}
	}
}

// validRows runs one epoch, or its first batches, and lists the valid rows of each batch that has any.
func validRows(t tester, loader *engine.Loader, limit int) (batches [][]row) {
	for batch, err := range loader.Epoch(t.Context()) {
		if err != nil {
			t.Fatalf("%v", err)
		}
		if rows := slices.DeleteFunc(rowsOf(batch), func(r row) bool { return !r.valid }); len(rows) > 0 {
			batches = append(batches, rows)
		}
		if batch.Release(); len(batches) == limit {
			break
		}
	}
	return batches
}

func TestTheCallersSamplesGiveTheBytesOfFiles(t *testing.T) {
	folder := dataset(t, 9, 16)
	pipeline := load(folder, augmenting)
	own, files := open(t, pipeline, engine.From(readAll(folder, 9))), open(t, pipeline)
	for epoch := range 2 {
		if got, want := validRows(t, own, -1), validRows(t, files, -1); len(want) != 3 || !reflect.DeepEqual(got, want) {
			t.Errorf("epoch %d: got %v, want %v", epoch, got, want)
		}
	}
}

func TestAStreamGivesTheBatchesOfAListAndResumes(t *testing.T) {
	folder := dataset(t, 12, 8)
	pipeline, all := load(folder, inOrder), readAll(folder, 12)
	rapid.Check(t, func(t *rapid.T) {
		samples := slices.Clone(all[:rapid.IntRange(4, 12).Draw(t, "samples")])
		samples[rapid.IntRange(0, len(samples)-1).Draw(t, "bad")] = []byte("bad")
		options := []engine.Option{
			engine.Setting("batch_size", rapid.IntRange(1, 4).Draw(t, "batch")), engine.Setting("on_error", "skip"),
			engine.Setting("last_batch", rapid.SampledFrom([]string{"partial", "drop", "pad"}).Draw(t, "rule")),
		}
		listed, streamed := open(t, pipeline, append(options, engine.From(samples))...), open(t, pipeline, append(options, engine.FromStream(samples.stream))...)
		got := validRows(t, streamed, -1)
		got = append(got, validRows(t, streamed, 1)...)
		restored := open(t, pipeline, append(options, engine.FromStream(samples.stream))...)
		must(restored.Restore(streamed.State()))
		if restored.Position().Epoch == 1 {
			got = append(got, validRows(t, restored, -1)...)
		}
		if want := slices.Concat(validRows(t, listed, -1), validRows(t, listed, -1)); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestAStreamThatWaitsOrFailsEndsWithTheReason(t *testing.T) {
	pipeline := get(engine.Parse("{outputs: [label], device: cpu}"))
	ctx, interrupt := context.WithCancel(t.Context())
	for reason, next := range map[engine.Reason]func(context.Context) (engine.Sample, error){
		engine.Interrupted:       func(ctx context.Context) (engine.Sample, error) { interrupt(); <-ctx.Done(); return nil, ctx.Err() },
		engine.SourceUnavailable: func(context.Context) (engine.Sample, error) { return nil, errors.New("the queue is down") },
		engine.InvalidPipeline:   func(context.Context) (engine.Sample, error) { return engine.Sample{"label": "cat"}, nil },
	} {
		loader := open(t, pipeline, engine.FromStream(func(ctx context.Context, _ int) iter.Seq2[engine.Sample, error] {
			return func(yield func(engine.Sample, error) bool) { yield(next(ctx)) }
		}))
		var got error
		for _, got = range loader.Epoch(map[bool]context.Context{true: ctx, false: t.Context()}[reason == engine.Interrupted]) {
		}
		if engine.ReasonOf(got) != reason {
			t.Errorf("got %v, want %s", got, reason)
		}
	}
}

func TestProcessorsServeConcurrentCallsAndFailOnlyTheBadOnes(t *testing.T) {
	folder := dataset(t, 4, 16)
	pipeline := load(folder, strings.NewReplacer("random_resized_crop", "resize", "p: 0.5", "p: 1").Replace(inOrder))
	var want []byte
	for batch, err := range open(t, pipeline).Epoch(t.Context()) {
		want = get(batch, err).Tensor("image").Data
	}
	processor, files := get(pipeline.Processor()), readAll(folder, 4)
	var calls sync.WaitGroup
	for call := range 40 {
		calls.Go(func() {
			if call%5 == 4 {
				_, err := processor.Process(t.Context(), files[0], files[1][:200])
				if bad, _ := errors.AsType[*engine.SampleError](err); bad == nil || bad.Key != "1" {
					t.Errorf("got %v, want input 1 blamed", err)
				}
				return
			}
			batch := get(processor.Process(t.Context(), files[call%5:]...))
			defer batch.Release()
			if !slices.Equal(batch.Tensor("image").Data, want[call%5*8*8*3:]) || !slices.Equal(batch.Outputs(), []string{"image"}) {
				t.Errorf("call %d differs from the loader", call)
			}
		})
	}
	calls.Wait()
	must(processor.Close())
	if _, err := processor.Process(t.Context(), files[0]); err == nil {
		t.Error("a closed processor works")
	}
}

func TestProcessorsRefuseRandomStepsUnlessSeeded(t *testing.T) {
	folder := dataset(t, 2, 16)
	pipeline, files := load(folder, augmenting), readAll(folder, 2)
	if _, err := pipeline.Processor(); err == nil || !strings.Contains(err.Error(), "seed") {
		t.Errorf("got %v", err)
	}
	last := func(seed int, inputs ...[]byte) string {
		processor := get(pipeline.Processor(engine.Setting("seed", seed)))
		defer processor.Close()
		return string(get(processor.Process(t.Context(), inputs...)).Tensor("image").Data[(len(inputs)-1)*8*8*3:])
	}
	if last(1, files[1]) != last(1, files...) || last(1, files[1]) == last(2, files[1]) {
		t.Error("the draws do not follow from the seed and the input alone")
	}
}

func TestAChangedParameterIsKeptInTheState(t *testing.T) {
	folder := dataset(t, 9, 16)
	text := "params: {size: 8, list: list.txt}\n" + strings.NewReplacer("size: 8", "size: $size", "list.txt", "$list").Replace(augmenting)
	pipeline := load(folder, text)
	changed, large := open(t, pipeline), open(t, load(folder, strings.Replace(augmenting, "size: 8", "size: 12", 1)))
	validRows(t, changed, -1)
	for _, wrong := range []engine.Param{engine.Set("size", 0), engine.Set("list", "other.txt"), engine.Set("sise", 12)} {
		if err := changed.Set(wrong); engine.ReasonOf(err) != engine.InvalidPipeline {
			t.Errorf("%v: got %v", wrong, err)
		}
	}
	must(changed.Set(engine.Set("size", 12)))
	got := validRows(t, changed, 1)
	restored := open(t, pipeline)
	must(restored.Restore(changed.State()))
	must(restored.SetEpoch(1))
	must(large.SetEpoch(1))
	if got, want := append(got, validRows(t, restored, -1)...), validRows(t, large, -1); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDefinitionsKeepDollarSigns(t *testing.T) {
	root := filepath.Join(t.TempDir(), "$HOME")
	write(filepath.Join(root, "a", "1.jpg"), picture(1, 8))
	pipeline := get(engine.New(engine.Definition{Source: engine.Op("image_folder", engine.Keys{"root": root}), Outputs: []string{"label"}}))
	if classes := open(t, pipeline).Classes(); !slices.Equal(classes, []string{"a"}) {
		t.Errorf("got %q", classes)
	}
}

func TestDefinitionsTakeOddValuesOrSayWhyNot(t *testing.T) {
	define := func(name any, settings engine.Keys) (*engine.Pipeline, error) {
		settings["name"] = name
		return engine.New(engine.Definition{Settings: settings, Outputs: []string{"label"}})
	}
	for _, name := range []string{"\n\ta: b\n", "007", "null", "*a #b", "${a}"} {
		wantEqual(t, "name", get(define(name, engine.Keys{})).Name(), name)
	}
	cycle := engine.Keys{}
	cycle["again"] = cycle
	for phrase, name := range map[string]any{"func()": func() {}, "contains itself": cycle, "UTF-8": "a\xff"} {
		_, err := define(name, engine.Keys{})
		wantReason(t, err, engine.InvalidPipeline, phrase)
	}
	_, err := define("a", engine.Keys{"source": engine.Op("external")})
	wantReason(t, err, engine.InvalidPipeline, "not a setting")
}

func TestSetTellsAMixThatChangedFromOneThatDidNot(t *testing.T) {
	loader := open(t, load(dataset(t, 2, 8), `
params: {rows: 4, weight: 1}
device: cpu
batch_size: $rows
source: {op: mix, sources: [{op: file_list, files: list.txt, weight: 1}, {op: file_list, files: list.txt, weight: $weight}]}
outputs: [label]`))
	must(loader.Set(engine.Set("rows", 1)))
	wantEqual(t, "batches", loader.Len(), 4)
	wantReason(t, loader.Set(engine.Set("weight", 2)), engine.InvalidPipeline, "source")
}

func TestProcessorsLeaveAnnotationsOut(t *testing.T) {
	const graph = "{op: resize, size: [6, 6], in: image}]"
	want := get(engine.Parse("{outputs: [image], graph: [{op: decode_image}, " + graph + "}"))
	process := func(pipeline *engine.Pipeline) []byte {
		processor := get(pipeline.Processor())
		defer processor.Close()
		return get(processor.Process(t.Context(), picture(1, 16))).Tensor("image").Data
	}
	for _, text := range []string{
		`source: {op: paired_folders, images: ../testdata/segmentation/images, masks: ../testdata/segmentation/masks},
		outputs: [image, mask], graph: [{op: decode_image}, {op: decode_mask, in: mask}, `,
		`source: {op: coco, images: ../testdata/coco/train2017, annotations: ../testdata/coco/annotations/instances_train2017.json},
		outputs: [image, boxes], graph: [{op: decode_image}, `,
	} {
		pipeline := get(engine.Parse("{device: cpu, batch_size: 1, " + text + graph + "}"))
		before := get(pipeline.Explain())
		wantEqual(t, "pixels", process(pipeline), process(want))
		wantEqual(t, "the pipeline afterwards", get(pipeline.Explain()), before)
	}
}

// streamThen yields some samples in each epoch, and then calls a function.
func streamThen(count int, then func(context.Context)) engine.Option {
	return engine.FromStream(func(ctx context.Context, epoch int) iter.Seq2[engine.Sample, error] {
		return func(yield func(engine.Sample, error) bool) {
			inMemory(slices.Repeat([][]byte{picture(1, 8)}, count)).stream(ctx, epoch)(yield)
			then(ctx)
		}
	})
}

var inPairs = get(engine.Parse("{device: cpu, batch_size: 2, workers: 2, graph: [{op: decode_image}], outputs: [image, label]}"))

func TestAStreamFeedsATrainerThatLocksItsThread(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for _, count := range []int{0, 4, 31} {
		wantEqual(t, "samples", len(slices.Concat(epoch(t, open(t, inPairs, streamThen(count, func(context.Context) {})))...)), count)
	}
}

func TestAStreamThatPanicsFailsAfterItsWholeBatches(t *testing.T) {
	batches, err := tryEpoch(t, open(t, inPairs, streamThen(5, func(context.Context) { panic("oops") })))
	wantReason(t, err, engine.Internal, "oops")
	wantEqual(t, "batches", len(batches), 2)
}

func TestAStreamThatWaitsHoldsUpNoBatchAndIsNotEndedByClose(t *testing.T) {
	for range 50 {
		loader := open(t, inPairs, streamThen(5, func(ctx context.Context) { <-ctx.Done() }))
		var closing sync.WaitGroup
		var last error
		for _, last = range loader.Epoch(t.Context()) {
			if last == nil && loader.Position().Offset == 4 {
				closing.Go(func() { must(loader.Close()) })
			}
		}
		closing.Wait()
		wantReason(t, last, engine.Interrupted)
		wantEqual(t, "position", loader.Position(), engine.Position{Offset: 4, Step: 2})
	}
}

func TestCancellingOutrunsAStreamThatIgnoresItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stuck := make(chan struct{})
	defer close(stuck)
	var last error
	for _, last = range open(t, inPairs, streamThen(0, func(context.Context) { cancel(); <-stuck })).Epoch(ctx) {
	}
	wantReason(t, last, engine.Interrupted)
}

func TestFieldsThatDoNotFitAreDescribed(t *testing.T) {
	pipeline := get(engine.Parse("{device: cpu, source: {op: external, fields: {depth: {dtype: float32, shape: [-1, -1]}}}, outputs: [depth]}"))
	for phrase, value := range map[string]any{
		"missing": nil, "[]float64": []float64{1}, "shape [1]": []float32{1},
		"0 bytes":  engine.Tensor{DType: "float32", Shape: []int{2, 2}},
		"[-2, -2]": engine.Tensor{DType: "float32", Shape: []int{-2, -2}, Data: make([]byte, 16)},
	} {
		_, err := tryEpoch(t, open(t, pipeline, engine.FromStream(func(context.Context, int) iter.Seq2[engine.Sample, error] {
			return func(yield func(engine.Sample, error) bool) { yield(engine.Sample{"depth": value}, nil) }
		})))
		wantReason(t, err, engine.InvalidPipeline, phrase)
	}
}
