package container_test

import (
	"archive/tar"
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/stoker-ml/stoker/engine"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	cache := get(os.MkdirTemp("", "stoker"))
	defer os.RemoveAll(cache)
	must(os.Setenv("XDG_CACHE_HOME", cache))
	m.Run()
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

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func wantError(t *testing.T, err error, reason engine.Reason, phrases ...string) {
	t.Helper()
	if engine.ReasonOf(err) != reason {
		t.Fatalf("got %s (%v), want %s", engine.ReasonOf(err), err, reason)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Fatalf("%q does not say %q", err, phrase)
		}
	}
}

func write(folder, name string, content []byte) string {
	must(os.WriteFile(filepath.Join(folder, name), content, 0o666))
	return filepath.Join(folder, name)
}

// sample has its own index at the start of its text, and then filler that does not compress.
type sample struct {
	Text  []byte `parquet:"text"`
	Label int64  `parquet:"label"`
}

func samples(first, count, size int) (made []sample) {
	filler := rand.NewChaCha8([32]byte{byte(first)})
	for index := first; index < first+count; index++ {
		text := make([]byte, size)
		get(filler.Read(text))
		copy(text, fmt.Sprintf("%07d", index))
		made = append(made, sample{text, int64(index / 10)})
	}
	return made
}

// tarOf takes a name and a content for each member.
func tarOf(members ...string) []byte {
	var file bytes.Buffer
	archive := tar.NewWriter(&file)
	for i := 0; i < len(members); i += 2 {
		must(archive.WriteHeader(&tar.Header{Name: members[i], Size: int64(len(members[i+1]))}))
		get(archive.Write([]byte(members[i+1])))
	}
	must(archive.Close())
	return file.Bytes()
}

func asTar(samples []sample) []byte {
	var members []string
	for _, s := range samples {
		members = append(members, string(s.Text[:7])+".text", string(s.Text), string(s.Text[:7])+".label", fmt.Sprint(s.Label))
	}
	return tarOf(members...)
}

func asTFRecord(samples []sample) (file []byte) {
	nest := func(number protowire.Number, content []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), content)
	}
	feature := func(name string, kind protowire.Number, value []byte) []byte {
		return nest(1, append(nest(1, []byte(name)), nest(2, nest(kind, nest(1, value)))...))
	}
	checked := func(data []byte) []byte {
		sum := crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
		return binary.LittleEndian.AppendUint32(data, (sum>>15|sum<<17)+0xa282ead8)
	}
	for _, s := range samples {
		example := nest(1, append(feature("text", 1, s.Text), feature("label", 3, protowire.AppendVarint(nil, uint64(s.Label)))...))
		file = append(append(file, checked(binary.LittleEndian.AppendUint64(nil, uint64(len(example))))...), checked(example)...)
	}
	return file
}

func asParquet(samples []sample) []byte {
	var file bytes.Buffer
	must(parquet.Write(&file, samples, parquet.DataPageStatistics(false), parquet.SkipPageBounds("text")))
	return file.Bytes()
}

func gzipped(content []byte) []byte {
	var file bytes.Buffer
	packer := get(gzip.NewWriterLevel(&file, gzip.NoCompression))
	get(packer.Write(content))
	must(packer.Close())
	return file.Bytes()
}

// layout is one way to store samples.
type layout struct {
	name, op string
	pack     func([]sample) []byte
}

var (
	zstdPacker = get(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest)))

	plainTar     = layout{"tar", "webdataset", asTar}
	gzippedTar   = layout{"tar.gz", "webdataset", func(s []sample) []byte { return gzipped(asTar(s)) }}
	zstdTar      = layout{"tar.zst", "webdataset", func(s []sample) []byte { return zstdPacker.EncodeAll(asTar(s), nil) }}
	plainRecords = layout{"tfrecord", "tfrecord", asTFRecord}
	gzipRecords  = layout{"tfrecord.gz", "tfrecord", func(s []sample) []byte { return gzipped(asTFRecord(s)) }}
	plainParquet = layout{"parquet", "parquet", asParquet}
)

// shards writes a shard with each number of samples, and returns the folder and a pattern for their names.
func (l layout) shards(t *testing.T, size int, counts ...int) (folder, pattern string) {
	folder, first := t.TempDir(), 0
	for number, count := range counts {
		write(folder, fmt.Sprintf("%04d.%s", number, l.name), l.pack(samples(first, count, size)))
		first += count
	}
	return folder, fmt.Sprintf("/{0000..%04d}.%s", len(counts)-1, l.name)
}

// pipeline delivers each sample's text and label. Keys are further keys of the source.
func (l layout) pipeline(t *testing.T, files, keys string) *engine.Pipeline {
	return get(load(t, fmt.Sprintf("source: {op: %s, files: %q, fields: {text: {kind: text}, label: label}, %s}\noutputs: [text, label]", l.op, files, keys)))
}

func load(t *testing.T, text string) (*engine.Pipeline, error) {
	return engine.Load(write(t.TempDir(), "pipeline.yaml", []byte("device: cpu\n"+text)))
}

func open(t *testing.T, pipeline *engine.Pipeline, options ...engine.Option) *engine.Loader {
	t.Helper()
	loader, err := pipeline.Open(t.Context(), options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { must(loader.Close()) })
	return loader
}

// indicesOf returns a batch's indices, once it has checked that each row has that sample's content.
func indicesOf(t *testing.T, batch *engine.Batch) (indices []int) {
	t.Helper()
	defer batch.Release()
	for row, index := range engine.Elements[int64](batch.Tensor("index")) {
		equal(t, "text", get(strconv.Atoi(batch.Strings("text")[row][:7])), int(index))
		equal(t, "label", engine.Elements[int64](batch.Tensor("label"))[row], index/10)
		if engine.Elements[bool](batch.Tensor("valid"))[row] {
			indices = append(indices, int(index))
		}
	}
	return indices
}

func epoch(t *testing.T, loader *engine.Loader) (batches [][]int) {
	t.Helper()
	for batch, err := range loader.Epoch(t.Context()) {
		wantError(t, err, engine.Completed)
		batches = append(batches, indicesOf(t, batch))
	}
	return batches
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// serve shares a folder on loopback, and counts the bytes that it sends.
func serve(t *testing.T, folder string) (url string, sent *atomic.Int64) {
	sent = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.FileServer(http.Dir(folder)).ServeHTTP(countingWriter{w, sent}, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, sent
}

type countingWriter struct {
	http.ResponseWriter
	sent *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	w.sent.Add(int64(len(p)))
	return w.ResponseWriter.Write(p)
}
