package s3_test

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/stoker-ml/stoker/engine"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tree is files by their paths.
type tree map[string][]byte

func readTree(t testing.TB, folder string) tree {
	files := tree{}
	must(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = os.ReadFile(filepath.Join(folder, name))
		}
		return err
	}))
	return files
}

// publish stores the files both under a prefix of the bucket and in a local folder.
func (files tree) publish(t testing.TB, s server, prefix string) (local, remote string) {
	local = t.TempDir()
	for name, data := range files {
		must(t, os.MkdirAll(filepath.Join(local, path.Dir(name)), 0o777))
		must(t, os.WriteFile(filepath.Join(local, name), data, 0o666))
		s.put(t, prefix+"/"+name, data)
	}
	return local, "s3://" + bucket + "/" + prefix
}

// shards deals the files to tar shards, as WebDataset samples.
func (files tree) shards(t testing.TB, count int) tree {
	names, shards := slices.Sorted(maps.Keys(files)), tree{}
	for shard := range count {
		var buffer bytes.Buffer
		archive := tar.NewWriter(&buffer)
		for i := shard; i < len(names); i += count {
			for _, member := range []struct {
				suffix string
				data   []byte
			}{{"cls", fmt.Append(nil, i%10)}, {"jpg", files[names[i]]}} {
				must(t, archive.WriteHeader(&tar.Header{Name: fmt.Sprintf("%06d.%s", i, member.suffix), Size: int64(len(member.data))}))
				_, err := archive.Write(member.data)
				must(t, err)
			}
		}
		must(t, archive.Close())
		shards[fmt.Sprintf("%03d.tar", shard)] = buffer.Bytes()
	}
	return shards
}

func load(t testing.TB, yaml string) *engine.Pipeline {
	file := filepath.Join(t.TempDir(), "pipeline.yaml")
	must(t, os.WriteFile(file, []byte(yaml), 0o666))
	pipeline, err := engine.Load(file)
	must(t, err)
	return pipeline
}

// open opens a small image pipeline on a source, whose keys are given without their braces.
func open(t *testing.T, source string, options ...engine.Option) (*engine.Loader, error) {
	pipeline := load(t, "batch_size: 4\ndevice: cpu\nsource: {"+source+"}\n"+
		"graph: [{op: decode_image}, {op: random_resized_crop, size: 8}]\noutputs: [image, label]\n")
	loader, err := pipeline.Open(t.Context(), append([]engine.Option{engine.Logger(slog.New(slog.DiscardHandler))}, options...)...)
	if err == nil {
		t.Cleanup(func() { loader.Close() })
	}
	return loader, err
}

// epoch describes each valid sample of the next epoch: its key, its label and a hash of its pixels.
func epoch(t *testing.T, loader *engine.Loader) (samples []string, err error) {
	for batch, err := range loader.Epoch(t.Context()) {
		if err != nil {
			return samples, err
		}
		pixels, labels := batch.Tensor("image").Data, engine.Elements[int64](batch.Tensor("label"))
		size := len(pixels) / batch.Len()
		for i, key := range batch.Strings("key") {
			if engine.Elements[bool](batch.Tensor("valid"))[i] {
				samples = append(samples, fmt.Sprintf("%s %d %x", key, labels[i], xxh3.Hash(pixels[i*size:][:size])))
			}
		}
		batch.Release()
	}
	return samples, nil
}

// run reads one epoch and closes the loader. The last line is its state.
func run(t *testing.T, source string, options ...engine.Option) ([]string, error) {
	loader, err := open(t, source, options...)
	if err != nil {
		return nil, err
	}
	defer loader.Close()
	samples, err := epoch(t, loader)
	return append(samples, string(loader.State())), err
}

// sameAsLocal runs a source, in which ROOT stands for the data, from both places.
func sameAsLocal(t *testing.T, source, local, remote string, count int) {
	t.Helper()
	want, err := run(t, strings.ReplaceAll(source, "ROOT", local))
	must(t, err)
	got, err := run(t, strings.ReplaceAll(source, "ROOT", remote))
	must(t, err)
	if len(got) != count+1 || !slices.Equal(got, want) {
		t.Errorf("%s gave\n%s\nwant these %d samples:\n%s", remote, strings.Join(got, "\n"), count, strings.Join(want, "\n"))
	}
}

func wantFailure(t *testing.T, err error, reason engine.Reason, text string) {
	t.Helper()
	if engine.ReasonOf(err) != reason || !strings.Contains(fmt.Sprint(err), text) {
		t.Errorf("got %s: %v\nwant %s: ...%s...", engine.ReasonOf(err), err, reason, text)
	}
}
