package ops_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/internal/testenv"
)

// Each format's own tool packs the same clips, which must then decode as they do from their folder.
func TestAudioColumns(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	script := exec.CommandContext(t.Context(), testenv.Tool(t, "formats", "bin", "python"), "testdata/audio_columns.py", root)
	script.Env, script.Stderr = append(os.Environ(), "HF_HUB_OFFLINE=1"), t.Output()
	must(t, script.Run())
	want, err := os.ReadFile(filepath.Join(root, "want"))
	must(t, err)

	const text = "{kind: text}"
	for _, c := range []struct{ source, in string }{
		{"webdataset, files: clips.tar, fields: {data: [flac, wav], text: {from: txt, kind: text}}", "data"},
		{"webdataset, files: clips.tar, fields: {audio: [flac, wav], text: {from: json, key: text}}", "audio"},
		{"tfrecord, files: clips.tfrecord, fields: {data: audio, text: " + text + "}", "data"},
		{"parquet, files: clips.parquet, fields: {data: audio, text: " + text + "}", "data"},
		{"parquet, files: clips.parquet, fields: {audio: audio, text: " + text + "}", "audio"},
		{"file_list, files: nemo.json, fields: {data: audio_filepath, text: " + text + ", duration: {dtype: float32}}", "data"},
		{"file_list, files: nemo.json, fields: {data: {}, text: " + text + "}", "data"},
	} {
		got := spelt(t, root, "source: {op: "+c.source+"}\ngraph: [{op: decode_audio, in: "+c.in+"}]\noutputs: [audio, text]")
		wantSpelt(t, c.source, got, strings.TrimSpace(string(want)))
	}
}

func TestAudioMistakes(t *testing.T) {
	const part = `{"audio_filepath": "a.mp3", "offset": 0, "label": 1}` + "\n" + `{"audio_filepath": "a.mp3", "offset": 2.5, "label": 1}`
	root := folderOf(t, "parts.json", part, "a.mp3", "ID3")
	for source, want := range map[string]string{
		"audio_folder, root: .": `bad_sample: ..."a.mp3": decode_audio: unsupported: the file is MP3...`,
		"parquet, files: a, fields: {data: {from: audio, kind: audio}}":              "invalid_pipeline: ...{op: decode_audio, in: data}...",
		"file_list, files: parts.json":                                               "invalid_pipeline: parts.json:2: the clip has the offset 2.5...",
		"file_list, files: parts.json, fields: {data: {}, offset: {dtype: float32}}": "bad_sample: ...MP3...",
	} {
		wantSpelt(t, source, spelt(t, root, "source: {op: "+source+"}\ngraph: [{op: decode_audio}]\noutputs: [audio]"), want)
	}
}
