package container_test

import (
	"archive/tar"
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/stoker-ml/stoker/engine"
)

// texts reads one field of the files as text, and returns key=text for each sample.
func texts(t *testing.T, op, field string, files ...[]byte) (found []string, err error) {
	folder := t.TempDir()
	for i, file := range files {
		write(folder, fmt.Sprint("shard", i), file)
	}
	pipeline := get(load(t, fmt.Sprintf("source: {op: %s, files: %q, fields: {text: {kind: text, %s}}}\noutputs: [text]", op, folder+"/*", field)))
	loader, err := pipeline.Open(t.Context(), engine.Setting("workers", 1))
	if err != nil {
		return nil, err
	}
	defer loader.Close()
	for batch, err := range loader.Epoch(t.Context()) {
		if err != nil {
			return found, err
		}
		for row, key := range batch.Strings("key") {
			found = append(found, key+"="+batch.Strings("text")[row])
		}
	}
	return found, nil
}

func TestTarMembersAreGroupedByName(t *testing.T) {
	long := strings.Repeat("x", 300_000)
	first := tarOf("v1.0/a.jpg", long, "v1.0/b.jpg", long, "v1.0/b.seg.png", "B", "v1.0/._a.jpg", "", ".DS_Store", "", "README.md", "",
		"__MACOSX/c.jpg", "", "../c.png", "C", "v1.0/a.png", "plain", "v1.0/a.SEG.png", "A")
	second := tarOf("v1.0/a.seg.png", "again")
	want := []string{"v1.0/a=A", "v1.0/b=B", "../c=C", "v1.0/a=again"}
	equal(t, "plain", get(texts(t, "webdataset", "from: [seg.png, png]", first, second)), want)
	equal(t, "partly compressed", get(texts(t, "webdataset", "from: [seg.png, png]", gzipped(first), second)), want)
}

func TestAHardLinkHasItsTargetsContent(t *testing.T) {
	file := bytes.NewBuffer(tarOf("a.txt", "same")[:1024])
	archive := tar.NewWriter(file)
	must(archive.WriteHeader(&tar.Header{Name: "b.txt", Typeflag: tar.TypeLink, Linkname: "a.txt"}))
	must(archive.Close())
	equal(t, "samples", get(texts(t, "webdataset", "from: txt", file.Bytes())), []string{"a=same", "b=same"})
}

func TestWrongContentIsNamed(t *testing.T) {
	three := samples(0, 3, 100)
	flipped := func(file []byte, at int) []byte {
		file[(at+len(file))%len(file)] ^= 1
		return file
	}
	record := len(asTFRecord(three)) / 3
	for _, c := range []struct {
		op, field string
		file      []byte
		reason    engine.Reason
		phrase    string
	}{
		{"webdataset", "from: [jpg, png]", asTar(three), engine.BadSample, "no member jpg or png, only [text, label]"},
		{"tfrecord", "from: image", asTFRecord(three), engine.BadSample, "no feature image, only [label, text]"},
		{"parquet", "from: image", asParquet(three), engine.InvalidPipeline, "only [text, label]"},
		{"webdataset", "from: json, key: c", tarOf("a.json", `{"a": 1, "b": 2}`), engine.BadSample, `no value at c; its keys are ["a","b"]`},
		{"webdataset", "from: json, key: a", tarOf("a.json", `{"a": 1`), engine.BadSample, "not valid JSON"},
		{"tfrecord", "", flipped(asTFRecord(three), record+50), engine.BadSample, fmt.Sprintf("record 1 at offset %d: text: the record fails its checksum", record)},
		{"tfrecord", "", flipped(asTFRecord(three), record+3), engine.BadSample, fmt.Sprintf("record 1 at offset %d: its length fails its checksum", record)},
		{"webdataset", "", flipped(asTar(three), 2048+3), engine.BadSample, "member 2 at offset 2048"},
		{"webdataset", "", flipped(gzipped(asTar(three)), -6), engine.BadSample, "invalid checksum"},
		{"tfrecord", "", flipped(gzipped(asTFRecord(three)), -6), engine.BadSample, "invalid checksum"},
		{"webdataset", "", []byte("\xfd7zXZ\x00...."), engine.BadSample, "compressed with xz"},
		{"parquet", "", []byte("<html>not found</html>"), engine.BadSample, "no sample can be read as parquet"},
	} {
		_, err := texts(t, c.op, c.field, c.file)
		wantError(t, err, c.reason, c.phrase, "shard0")
	}
}

func TestAShardThatIsCutShortNeverEndsCleanly(t *testing.T) {
	three := samples(0, 3, 600)
	extended := layout{"long names", "webdataset", func([]sample) []byte { return tarOf("a.text", "a", strings.Repeat("b", 200)+".text", "b") }}
	for _, l := range []layout{plainTar, extended, gzippedTar, zstdTar, plainRecords, gzipRecords, plainParquet} {
		file := l.pack(three)
		end := len(file)
		if l.name == plainTar.name || l.name == extended.name {
			end -= 1024 - 1 // half of the end marker is enough
		}
		for length := 256; length < end; length += 256 {
			_, err := texts(t, l.op, "", file[:length])
			if wantError(t, err, engine.BadSample, "shard0"); l.op != "parquet" && l.name != zstdTar.name {
				wantError(t, err, engine.BadSample, "offset", "cut short")
			}
		}
	}
}

func TestAMemberPastTheLimitIsABadSample(t *testing.T) {
	var header bytes.Buffer
	must(tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "a.text", Size: 2 << 30}))
	path := write(t.TempDir(), "huge.tar", header.Bytes())
	must(os.Truncate(path, 512+2<<30+1024))
	for _, err := range open(t, plainTar.pipeline(t, path, "")).Epoch(t.Context()) {
		wantError(t, err, engine.BadSample, "over_limit", "the limit is 1073741824")
	}
}

func TestSkippingKeepsWhatIsLeftOfADamagedShard(t *testing.T) {
	folder := t.TempDir()
	write(folder, "0", gzipped(asTar(samples(0, 30, 2000))))
	last := gzipped(asTar(samples(30, 5, 2000)))
	write(folder, "1", last[:len(last)-3000])
	loader := open(t, gzippedTar.pipeline(t, folder+"/*", "shuffle: true"), engine.Setting("on_error", "skip"))
	equal(t, "samples", slices.Sorted(slices.Values(slices.Concat(epoch(t, loader)...))), upTo(34))
	equal(t, "skipped", loader.Skipped(), 1)
}

func TestShardsMustAgreeOnTheirClassNames(t *testing.T) {
	folder := t.TempDir()
	for i, names := range []string{`["cat", "dog"]`, `["dog", "cat"]`} {
		var file bytes.Buffer
		must(parquet.Write(&file, samples(i, 1, 8), parquet.KeyValueMetadata("huggingface", `{"info": {"features": {"label": {"names": `+names+`}}}}`)))
		write(folder, fmt.Sprint(i), file.Bytes())
	}
	_, err := plainParquet.pipeline(t, folder+"/*", "").Open(t.Context())
	wantError(t, err, engine.InvalidPipeline, "names its classes [dog, cat]")
	given := write(t.TempDir(), "classes.txt", []byte("a\nb\n"))
	equal(t, "classes", open(t, plainParquet.pipeline(t, folder+"/*", fmt.Sprintf("classes_file: %q", given))).Classes(), []string{"a", "b"})
}

func TestFieldDeclarationsAreChecked(t *testing.T) {
	for fields, phrase := range map[string]string{
		"[jpg]":                             "fields must map",
		"{key: txt}":                        `every batch already has "key"`,
		"{a: {form: txt}}":                  `did you mean "from"`,
		"{a: {kind: text, dtype: float32}}": "a field of text has no dtype",
		"{a: {dtype: float128}}":            `dtype cannot be "float128"`,
	} {
		_, err := load(t, fmt.Sprintf("source: {op: webdataset, files: a.tar, fields: %s}\noutputs: [a]", fields))
		wantError(t, err, engine.InvalidPipeline, phrase)
	}
}

func TestIndexesSaveTheFirstPass(t *testing.T) {
	for _, l := range []layout{plainTar, gzipRecords, plainParquet} {
		folder, pattern := l.shards(t, 5000, 20, 30)
		index := filepath.Join(t.TempDir(), "train.index")
		var log bytes.Buffer
		// opening returns how many bytes it takes to open the data at a URL.
		opening := func(url string, sent interface{ Swap(int64) int64 }, keys string) int64 {
			log.Reset()
			sent.Swap(0)
			loader := open(t, l.pipeline(t, url+pattern, keys), engine.Logger(slog.New(slog.NewTextHandler(&log, nil))))
			bytes := sent.Swap(0)
			equal(t, "samples", slices.Concat(epoch(t, loader)...), upTo(50))
			must(loader.Close())
			return bytes
		}
		const little = 100
		url, sent := serve(t, folder)
		if opening(url, sent, "") < little || !strings.Contains(log.String(), "indexing the data") {
			t.Fatalf("the first pass was not announced: %s", &log)
		}
		equal(t, "the cache is used", opening(url, sent, "") < little, true)

		get(l.pipeline(t, folder+pattern, "index: "+index).Scan(t.Context(), func(engine.ScanProgress, *engine.SampleError) {}))
		equal(t, "files beside the data", len(get(os.ReadDir(folder))), 2)
		url, sent = serve(t, folder)
		equal(t, "the index file is used", opening(url, sent, "index: "+index) < little, true)

		good := get(os.ReadFile(index))
		for phrase, file := range map[string][]byte{"is damaged": good[:len(good)-2], "has version 2": bytes.Replace(good, []byte("index 1"), []byte("index 2"), 1)} {
			opening(url, sent, "index: "+write(t.TempDir(), "bad.index", file))
			if !strings.Contains(log.String(), phrase) {
				t.Fatalf("%q does not say %q", &log, phrase)
			}
		}
	}
}

// The files of testdata/v1 are never written again: users keep index files beside their data.
func TestIndexFilesOfVersion1StillOpen(t *testing.T) {
	for _, l := range []layout{gzippedTar, plainRecords, plainParquet} {
		shard := get(filepath.Abs("testdata/v1/shard." + l.name))
		var log bytes.Buffer
		warnings := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn}))
		loader := open(t, l.pipeline(t, shard, fmt.Sprintf("index: %q", shard+".index")), engine.Logger(warnings))
		equal(t, "warnings", log.String(), "")
		equal(t, "samples", slices.Concat(epoch(t, loader)...), upTo(12))
	}
}

func TestAnIndexOfOtherDataIsNoticed(t *testing.T) {
	folder, pattern := plainTar.shards(t, 100, 5)
	pipeline := plainTar.pipeline(t, folder+pattern, "index: "+filepath.Join(t.TempDir(), "index"))
	get(pipeline.Scan(t.Context(), func(engine.ScanProgress, *engine.SampleError) {}))
	write(folder, "0000.tar", asTar(samples(5, 5, 100)))
	for _, err := range open(t, pipeline).Epoch(t.Context()) {
		wantError(t, err, engine.InvalidPipeline, "is not the file that the index describes")
	}
	write(folder, "0000.tar", asTar(samples(0, 7, 100)))
	equal(t, "samples", slices.Concat(epoch(t, open(t, pipeline))...), upTo(7))
}
