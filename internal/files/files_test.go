package files_test

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/internal/files"
)

// tree makes a folder from entries of the forms "path", "path=content" and "path->target".
func tree(t *testing.T, entries ...string) string {
	t.Helper()
	root := t.TempDir()
	for _, entry := range entries {
		entry, target, isLink := strings.Cut(entry, "->")
		name, content, _ := strings.Cut(entry, "=")
		path := filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(path), 0o777)
		if err == nil && isLink {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// samples runs a source on a tree, and returns its notes and then "key label" for each sample, or else the error.
func samples(t *testing.T, source string, entries ...string) string {
	t.Helper()
	root := tree(t, append(entries, ".pipeline.yaml=outputs: [label]\ndevice: cpu\nsource: {"+source+"}")...)
	pipeline, err := engine.Load(filepath.Join(root, ".pipeline.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	loader, err := pipeline.Open(t.Context(), engine.Logger(slog.New(slog.NewTextHandler(&got, nil))))
	if err != nil {
		return fmt.Sprintf("%s: %s", engine.ReasonOf(err), strings.ReplaceAll(err.Error(), root, "ROOT"))
	}
	defer loader.Close()
	for batch, err := range loader.Epoch(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		for row, key := range batch.Strings("key") {
			fmt.Fprintf(&got, "%s %d;", key, engine.Elements[int64](batch.Tensor("label"))[row])
		}
	}
	return got.String()
}

// matches compares got with want, in which "..." stands for any text.
func matches(got, want string) bool {
	start, end, open := strings.Cut(want, "...")
	if !open {
		return got == want
	}
	rest, started := strings.CutPrefix(got, start)
	for i := 0; started && i <= len(rest); i++ {
		if matches(rest[i:], end) {
			return true
		}
	}
	return false
}

func TestImageFolder(t *testing.T) {
	for _, c := range []struct{ name, keys, entries, want string }{
		{"clutter", "", "a/1.jpg b/2.JPEG .DS_Store a/._1.jpg .ipynb_checkpoints/1.jpg a/.ipynb_checkpoints/1.jpg __MACOSX/a/1.jpg a/Thumbs.db README",
			"a/1.jpg 0;b/2.JPEG 1;"},
		{"links", "", "a/1.jpg a/2.jpg->1.jpg b->a", "a/1.jpg 0;a/2.jpg 0;b/1.jpg 1;b/2.jpg 1;"},
		{"loops", "", "a/1.jpg a/self->. a/up->.. a/knot->knot again->. a/b->../b b/2.jpg b/a->../a",
			"a/1.jpg 0;a/b/2.jpg 0;b/2.jpg 1;b/a/1.jpg 1;"},
		{"no class folders", "", "2.png 1.png notes/README", "1.png 0;2.png 0;"},
		{"images beside classes", "", "0.png a/1.png", "...left out...first=0.png\na/1.png 0;"},
		{"empty class", "", "a/README b/1.png", "...keeps its label...folder=a\nb/1.png 1;"},
		{"numbers sort as text", "", "2/a.png 10/a.png", "10/a.png 0;2/a.png 1;"},
		{"given numbers", "classes: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]", "2/a.png 10/a.png", "10/a.png 10;2/a.png 2;"},
		{"split that lacks a class", "classes_file: names", "a/1.png c/1.png names=\ufeffa\r\nb\r\n\r\nc", "a/1.png 0;c/1.png 2;"},
		{"unlisted class", "classes: [cat]", "cats/1.png", `invalid_pipeline: the folder "cats"...did you mean "cat"?`},
		{"class twice", "classes: [a, a]", "a/1.png", `invalid_pipeline: the class "a" is listed twice`},
		{"no classes file", "classes_file: names", "a/1.png", "source_unavailable: ...ROOT/names..."},
		{"no images", "", "a/README", "source_unavailable: no images under ROOT; looked for .jpg..."},
		{"audio", "", "a/1.flac", "source_unavailable: no images under ROOT; it holds audio files, which the source audio_folder reads"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := samples(t, "op: image_folder, root: ., "+c.keys, strings.Split(c.entries, " ")...); !matches(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAudioFolder(t *testing.T) {
	for _, c := range []struct{ name, entries, want string }{
		{"speakers and chapters", "19/198/19-198-0.flac 19/198/19-198.trans.txt 19/227/19-227-0.flac 103/1240/103-1240-0.flac",
			"103/1240/103-1240-0.flac 0;19/198/19-198-0.flac 1;19/227/19-227-0.flac 1;"},
		{"flat", "b.WAV a.flac ._a.flac cover.jpg", "a.flac 0;b.WAV 0;"},
		{"formats that cannot be decoded", "a/1.mp3 a/2.m4a a/3.ogg", "a/1.mp3 0;a/2.m4a 0;a/3.ogg 0;"},
		{"images", "a/1.jpg", "source_unavailable: no audio files under ROOT; it holds images, which the source image_folder reads"},
		{"nothing", "a/README", "source_unavailable: no audio files under ROOT; looked for .wav..."},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := samples(t, "op: audio_folder, root: .", strings.Split(c.entries, " ")...); !matches(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestFileList(t *testing.T) {
	const clean = "my cat/é 1.jpg 3;b.png -1;"
	for list, want := range map[string]string{
		"my cat/é 1.jpg 3\nb.png -1\n":               clean,
		"my cat/é 1.jpg 3\nb.png -1":                 clean,
		"\ufeffmy cat/é 1.jpg 3\r\n\r\nb.png -1\r\n": clean,
		"my cat/é 1.jpg 3\rb.png -1\r":               clean,
		"\n  my cat/é 1.jpg\t3 \n \nb.png   -1\n\n":  clean,
		"\xff\xfea\x00 \x001\x00":                    "a 1;",
		"a.jpg 1\r\n\r\nb.jpg\r\n":                   `invalid_pipeline: ROOT/list:3: expected a path..."b.jpg"`,
		"a.jpg 1\nb.jpg 1.5":                         "invalid_pipeline: ROOT/list:2: ...",
		"a.jpg,1":                                    "invalid_pipeline: ROOT/list:1: ...",
		"a.jpg 4294967296":                           "invalid_pipeline: ROOT/list:1: ...",
		"7":                                          "invalid_pipeline: ROOT/list:1: ...",
		"\n":                                         "source_unavailable: ROOT/list lists no files",
	} {
		if got := samples(t, "op: file_list, files: list", "list="+list); !matches(got, want) {
			t.Errorf("%q gives %q, want %q", list, got, want)
		}
	}
}

func TestWeightsMustBeUsable(t *testing.T) {
	for _, line := range []string{"b -1", "b NaN", "b Inf", "b", "a 2"} {
		_, err := files.ReadWeights(t.Context(), filepath.Join(tree(t, "weights=a 1\n"+line), "weights"))
		if err == nil || !strings.Contains(err.Error(), "weights:2: ") {
			t.Errorf("%q gives %v", line, err)
		}
	}
}

func TestReadFile(t *testing.T) {
	content := strings.Repeat("0123456789", 1000)
	elsewhere := filepath.Join(tree(t, "far=away"), "far")
	root := tree(t, "long="+content, "empty", "folder/file", "huge", "list=long 0\nempty 0\n"+elsewhere+" 0\nmissing 0\nfolder 0\nhuge 0")
	if err := os.Truncate(filepath.Join(root, "huge"), files.MaxFileSize+1); err != nil {
		t.Fatal(err)
	}
	index, err := files.IndexList(t.Context(), filepath.Join(root, "list"), root)
	if err != nil {
		t.Fatal(err)
	}
	readable := []string{content, "", "away"}
	for _, room := range []int{0, len(content) - 1, len(content), len(content) + 1} {
		for i := range index.Len() {
			got, err := index.ReadFile(i, slices.Repeat([]byte{'x'}, room)[:room:room])
			_, isBad := errors.AsType[*engine.SampleError](err)
			if i < len(readable) && (err != nil || string(got) != readable[i]) || i >= len(readable) && !isBad {
				t.Errorf("%s with room for %d: %d bytes, %v", index.Key(i), room, len(got), err)
			}
		}
	}
	if err := os.RemoveAll(root); err != nil {
		t.Fatal(err)
	}
	if _, err := index.ReadFile(0, nil); engine.ReasonOf(err) != engine.SourceUnavailable {
		t.Errorf("a dataset that is gone gives %v", err)
	}
}
