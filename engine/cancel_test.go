package engine_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stoker-ml/stoker/engine"
)

var errTired = errors.New("the caller has had enough")

// fuse is a context that ends when it has been consulted a given number of times.
type fuse struct {
	context.Context
	left   atomic.Int64
	cancel context.CancelCauseFunc
}

func newFuse(t *testing.T, steps int) *fuse {
	f := new(fuse)
	f.Context, f.cancel = context.WithCancelCause(t.Context())
	f.left.Store(int64(steps))
	return f
}

func (f *fuse) burn() {
	if f.left.Add(-1) < 0 {
		f.cancel(errTired)
	}
}

func (f *fuse) Err() error {
	f.burn()
	return f.Context.Err()
}

func (f *fuse) Done() <-chan struct{} {
	f.burn()
	return f.Context.Done()
}

// cancelInTurn cancels at each step of a call, until one ends before its step comes.
func cancelInTurn(t *testing.T, call func(context.Context) error) {
	t.Helper()
	for steps, interrupted := 0, false; ; steps++ {
		ctx := newFuse(t, steps)
		err := call(ctx)
		if ctx.Context.Err() == nil {
			wantReason(t, err, engine.Completed)
			wantEqual(t, "ever interrupted", interrupted, true)
			return
		}
		if err != nil {
			wantReason(t, err, engine.Interrupted, errTired.Error())
			interrupted = true
		}
	}
}

func packed(folder string) []byte {
	var file bytes.Buffer
	packer := gzip.NewWriter(&file)
	archive := tar.NewWriter(packer)
	must(errors.Join(archive.AddFS(os.DirFS(folder)), archive.Close(), packer.Close()))
	return file.Bytes()
}

func TestCancellingAtAnyStepLosesNothing(t *testing.T) {
	folder := dataset(t, 6, 16)
	must(os.Remove(filepath.Join(folder, "list.txt")))
	write(filepath.Join(folder, "shard.tgz"), packed(folder))
	writeList(folder, 6, keyOf)
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	defer server.Close()
	for name, source := range map[string]string{
		"folder":       "image_folder, root: .",
		"list":         "file_list, files: list.txt",
		"shard":        "webdataset, files: shard.tgz, fields: {data: jpg}",
		"remote list":  "file_list, files: URL/list.txt",
		"remote shard": "webdataset, files: URL/shard.tgz, fields: {data: jpg}",
	} {
		t.Run(name, func(t *testing.T) {
			for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
				t.Setenv(variable, "") // so that every opening indexes
			}
			pipeline := load(folder, "{device: cpu, batch_size: 2, workers: 2, graph: [{op: decode_image}], outputs: [image], "+
				"source: {shuffle: true, op: "+strings.Replace(source, "URL", server.URL, 1)+"}}")
			read := func(ctx context.Context, loader *engine.Loader) (pixels []byte, err error) {
				for batch, err := range loader.Epoch(ctx) {
					if err != nil {
						return pixels, err
					}
					pixels = append(pixels, batch.Tensor("image").Data...)
				}
				return pixels, nil
			}
			want := get(read(t.Context(), open(t, pipeline)))
			cancelInTurn(t, func(ctx context.Context) error {
				loader, err := pipeline.Open(ctx)
				if err != nil {
					return err
				}
				defer loader.Close()
				got, err := read(ctx, loader)
				if err != nil {
					must(loader.Restore(loader.State()))
					got = append(got, get(read(t.Context(), loader))...)
				}
				wantEqual(t, "pixels", got, want)
				return err
			})
			cancelInTurn(t, func(ctx context.Context) error {
				scanned, err := pipeline.Scan(ctx, func(engine.ScanProgress, *engine.SampleError) {})
				if scanned.Bad > 0 || err == nil && scanned.Read != 6 {
					t.Errorf("the scan gives %+v, %v", scanned, err)
				}
				return err
			})
		})
	}
}

func TestOpeningDoesNotOutwaitItsContext(t *testing.T) {
	t.Setenv("STOKER_REMOTE_TIMEOUT", "1h")
	folder := dataset(t, 2, 16)
	for _, keys := range []string{"image_folder, root: ., classes_file: URL/names", "file_list, files: list.txt, root: URL, group_by_length: 2, shuffle: true"} {
		ctx, cancel := context.WithCancelCause(t.Context())
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			cancel(errTired)
			<-r.Context().Done()
		}))
		source := "{op: " + strings.Replace(keys, "URL", server.URL, 1) + "}"
		_, err := load(folder, "{device: cpu, graph: [{op: decode_image}], outputs: [image], source: "+source+"}").Open(ctx)
		server.Close()
		wantReason(t, err, engine.Interrupted, errTired.Error())
	}
}

func TestACancelledCallLeavesTheProcessorWhole(t *testing.T) {
	processor := get(load(t.TempDir(), inOrder).Processor(engine.Setting("seed", 1)))
	defer processor.Close()
	inputs := [][]byte{picture(0, 16), picture(1, 16)}
	want := get(processor.Process(t.Context(), inputs...)).Tensor("image").Data
	cancelInTurn(t, func(ctx context.Context) error {
		batch, err := processor.Process(ctx, inputs...)
		if err == nil {
			wantEqual(t, "pixels", batch.Tensor("image").Data, want)
			batch.Release()
		}
		return err
	})
}
