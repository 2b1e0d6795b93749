package s3_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/internal/testenv"
)

// otherSources is data for every source but image_folder and file_list.
func otherSources(t *testing.T) tree {
	files := tree{}
	for prefix, folder := range map[string]string{
		"coco": "coco/dali-pixelwise", "parquet": "parquet/hf-fsdd-audio", "records": "tfrecord/go-tfdata",
		"gzip": "tfrecord/tensorflow-recorder", "tar": "webdataset/webdataset", "arrays": "npy/npyio",
	} {
		for name, data := range readTree(t, testenv.Corpus(t, folder)) {
			files[prefix+"/"+name] = data
		}
	}
	for i := range 6 {
		for side, name := range []string{"images/%d/a.png", "masks/%d/a.png"} {
			gray := image.NewGray(image.Rect(0, 0, 40, 40))
			gray.Pix[20*gray.Stride+20] = byte(2*i + side)
			var file bytes.Buffer
			must(t, png.Encode(&file, gray))
			files["pairs/"+fmt.Sprintf(name, i)] = file.Bytes()
		}
	}
	return files
}

func compareOtherSources(t *testing.T, local, remote string) {
	const annotated = "\ngraph: [{op: decode_image}, {op: letterbox, size: 32}, {op: pad_batch}]"
	const masked = "\ngraph: [{op: decode_image}, {op: decode_mask, in: mask}, {op: random_crop, size: 32}]"
	for _, c := range []struct {
		source  string
		outputs []string
		listed  bool
	}{
		{"{op: coco, images: ROOT/coco/images, annotations: ROOT/coco/instances.json}" + annotated, []string{"image", "boxes", "masks"}, false},
		{"{op: paired_folders, images: ROOT/pairs/images, masks: ROOT/pairs/masks}" + masked, []string{"image", "mask"}, true},
		{"{op: numpy, root: ROOT/arrays, fields: {c: {from: '*2x3_corder.npy', dtype: float32, shape: [2, 3]}, f: {from: '*2x3_forder.npy', dtype: int64, shape: [2, 3]}}}",
			[]string{"c", "f"}, true},
		{"{op: parquet, files: ROOT/parquet/test-00000-of-00001.parquet, fields: {data: {from: audio, kind: text}, label: label}}", []string{"data", "label"}, false},
		{"{op: tfrecord, files: ROOT/records/tf-train-medium.record, fields: {data: {from: image_raw, kind: text}, label: label}}", []string{"data", "label"}, false},
		{"{op: tfrecord, files: ROOT/gzip/validation-00000-of-00001.tfrecord.gz, fields: {data: {from: image, kind: text}}}", []string{"data"}, false},
		{"{op: webdataset, files: ROOT/tar/sample.tgz, fields: {data: {from: png, kind: text}, label: cls}}", []string{"data", "label"}, false},
	} {
		if c.listed && !strings.HasPrefix(remote, "s3:") {
			continue
		}
		want, got := digests(t, strings.ReplaceAll(c.source, "ROOT", local), c.outputs), digests(t, strings.ReplaceAll(c.source, "ROOT", remote), c.outputs)
		if len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s at %s gave\n%v\nwant\n%v", c.source, remote, got, want)
		}
	}
}

// digests has the keys of each batch of an epoch, and a hash of each output.
func digests(t *testing.T, source string, outputs []string) (found []string) {
	pipeline := load(t, fmt.Sprintf("batch_size: 4\ndevice: cpu\nsource: %s\noutputs: [%s]", source, strings.Join(outputs, ", ")))
	loader, err := pipeline.Open(t.Context(), engine.Logger(slog.New(slog.DiscardHandler)))
	must(t, err)
	defer loader.Close()
	for batch, err := range loader.Epoch(t.Context()) {
		must(t, err)
		found = append(found, batch.Strings("key")...)
		for _, name := range batch.Texts() {
			found = append(found, fmt.Sprintf("%s %x", name, xxh3.HashString(fmt.Sprint(batch.Strings(name)))))
		}
		for _, name := range batch.Outputs() {
			found = append(found, fmt.Sprintf("%s %x", name, xxh3.Hash(batch.Tensor(name).Data)))
		}
		batch.Release()
	}
	return found
}

func TestOtherSourcesFromAWebServer(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	s := newMemoryServer(1000)
	answerWith(s)
	local, _ := otherSources(t).publish(t, s, "other")
	compareOtherSources(t, local, endpoint+"/"+bucket+"/other")
}
